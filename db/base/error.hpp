#pragma once

// This folder holds the small parts that every other folder uses: errors, preconditions, hashes, the
// locations of files, and the formatting of text and units. None of them knows about kernels, and any thread
// may call them.
//
// Code reports a failure by throwing. InputError means that the user's input is wrong, and any other Error
// means that something failed while running. A bug in warptune is a failed `precondition` instead.

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace warptune {

/// Reports a failure while running, such as a missing driver or a full disk. The message is shown to the user
/// as it is.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reports a mistake that the user can correct by changing a flag, a name or a file.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Returns "; did you mean 'x'?" with the known word that is closest to `word`, or "" if none is close.
std::string suggestion(std::string_view word, std::span<const std::string> known);

/// Calls `work`, and puts `context()` and a colon before the message of any InputError that it throws.
auto with_context(const auto& context, const auto& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(context() + ": " + error.what());
  }
}

}  // namespace warptune
