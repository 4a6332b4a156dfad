#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace warptune {

/// The machine failed while running: no driver, a full disk. The message is complete and for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The user can mend it by changing a flag, a name or a file.
class InputError : public Error {
 public:
  using Error::Error;
};

/// "; did you mean 'x'?" for the known word that is closest to a misspelled one, or "" if none is close.
std::string suggestion(std::string_view word, std::span<const std::string> known);

}  // namespace warptune
