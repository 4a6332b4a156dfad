#pragma once

#include <warptune/lookup.h>

#include <memory>

#include "db/lookup/catalog.hpp"

namespace warptune {

// What the two C libraries share. Each has its own copy of the message.

/// Inside a catch block: keeps the exception's message for this thread, and returns its code.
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

/// Throws InputError if the request is null, or not of a size and form that this release can read.
void check_request(const warptune_request* request);

/// Of a checked request. It names no device.
LookupRequest to_lookup_request(const warptune_request& request);

/// As warptune_open.
std::unique_ptr<Catalog> open_catalog(const char* path);

}  // namespace warptune
