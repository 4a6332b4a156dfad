#pragma once

#include <warptune/lookup.h>

#include <memory>

#include "db/lookup/catalog_handle.hpp"

namespace warptune {

// libwarptune and libwarptune_launch share these functions. Each library has its own last error message.

/// Saves the current exception's message for this thread and returns its status. Call it in a catch block.
warptune_status status_of_current_exception() noexcept;
const char* last_error_message() noexcept;

template <class Work>
warptune_status guarded(const Work& work) noexcept {
  try {
    work();
    return WARPTUNE_OK;
  } catch (...) {
    return status_of_current_exception();
  }
}

/// Throws InputError unless the condition holds.
void require_argument(bool condition, const char* message);

/// Throws InputError if a struct of the C interface is too small, or sets a field that this release lacks.
void check_struct(const void* given, std::size_t struct_size, std::size_t known_size, const std::string& name,
                  const char* initializer);

/// Throws InputError if the request is null, or not of a size and form that this release can read.
void check_request(const warptune_request* request);

/// Returns that field of a checked request, or zero if the caller's struct ends before it.
double max_distance_of(const warptune_request& request);

/// Converts a request that has passed check_request. It leaves `device` empty.
LookupRequest to_lookup_request(const warptune_request& request);

/// Returns the databases that warptune_open documents for this path.
DatabasePaths databases_at(const char* path);

}  // namespace warptune
