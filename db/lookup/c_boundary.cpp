#include "db/lookup/c_boundary.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

namespace warptune {
namespace {

/// The struct_size of a program that was compiled before requests had a `max_distance`.
constexpr std::size_t first_request_size = offsetof(warptune_request, max_distance);

// The buffer has a fixed size, so that reporting a failure needs no allocation.
using MessageBuffer = std::array<char, 4096>;

MessageBuffer& thread_message() {
  thread_local MessageBuffer message{};
  return message;
}

warptune_status report(warptune_status status, std::string_view text) {
  MessageBuffer& message = thread_message();
  std::size_t length = std::min(text.size(), message.size() - 1);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  message[text.copy(message.data(), length)] = '\0';
  return status;
}

warptune_status status_of(StoreError::Cause cause) {
  switch (cause) {
    case StoreError::Cause::Missing:
      return WARPTUNE_DB_MISSING;
    case StoreError::Cause::Locked:
      return WARPTUNE_DB_LOCKED;
    case StoreError::Cause::Damaged:
    case StoreError::Cause::NotOurs:
      return WARPTUNE_DB_DAMAGED;
    case StoreError::Cause::Newer:
      return WARPTUNE_DB_NEWER;
    default:
      return WARPTUNE_IO_ERROR;
  }
}

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

const char* last_error_message() noexcept { return thread_message().data(); }

warptune_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const NoAnswer& error) {
    return report(WARPTUNE_NO_ANSWER, error.what());
  } catch (const UnknownKernel& error) {
    return report(WARPTUNE_UNKNOWN_KERNEL, error.what());
  } catch (const InputError& error) {
    return report(WARPTUNE_INVALID_ARGUMENT, error.what());
  } catch (const StoreError& error) {
    return report(status_of(error.cause()), error.what());
  } catch (const std::bad_alloc&) {
    return report(WARPTUNE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(WARPTUNE_FAILED, error.what());
  } catch (...) {
    return report(WARPTUNE_FAILED, "an unknown failure");
  }
}

void require_argument(bool condition, const char* message) {
  if (!condition) throw InputError(message);
}

void check_struct(const void* given, std::size_t struct_size, std::size_t known_size, const std::string& name,
                  const char* initializer) {
  constexpr std::size_t largest_struct = 1024;
  if (struct_size < known_size || struct_size > largest_struct)
    throw InputError("the " + name + "'s struct_size is wrong; start from " + initializer);
  const auto* bytes = static_cast<const unsigned char*>(given);
  if (!std::all_of(bytes + known_size, bytes + struct_size, [](unsigned char byte) { return byte == 0; }))
    throw InputError("the " + name + " sets a field of a later release of warptune");
}

void check_request(const warptune_request* request) {
  constexpr std::size_t max_dimensions = 64;
  require_argument(request != nullptr, "the request is null");
  if (request->struct_size != sizeof *request && request->struct_size != first_request_size)
    check_struct(request, request->struct_size, sizeof *request, "request", "WARPTUNE_REQUEST");
  require_argument(request->kernel != nullptr, "the request names no kernel");
  require_argument(request->dimension_count <= max_dimensions, "the request has too many dimensions");
  require_argument(request->dimensions != nullptr || request->dimension_count == 0,
                   "the request's dimensions are null");
}

double max_distance_of(const warptune_request& request) {
  return request.struct_size > first_request_size ? request.max_distance : 0;
}

LookupRequest to_lookup_request(const warptune_request& request) {
  require_argument(request.accept >= WARPTUNE_MATCH_DEFAULT && request.accept <= WARPTUNE_MATCH_EXACT,
                   "the request's accept is not a warptune_match");
  require_argument(request.alignment >= 0, "the request's alignment is negative");
  require_argument(request.arch == 0 || (request.arch >= 10 && request.arch < 1000),
                   "the request's arch is not a compute capability times ten, such as 90");
  LookupRequest parsed{.kernel = request.kernel,
                       .fingerprint = text_of(request.fingerprint),
                       .size = text_of(request.size),
                       .dimensions = {request.dimensions, request.dimensions + request.dimension_count},
                       .gpu_name = text_of(request.gpu),
                       .arch = request.arch,
                       .driver = text_of(request.driver),
                       .compiler = text_of(request.compiler),
                       .pins = parse_bindings(text_of(request.where)),
                       .alignment = request.alignment,
                       .accept = static_cast<Match>(request.accept)};
  require_argument(max_distance_of(request) >= 0, "the request's max_distance is negative or not a number");
  if (max_distance_of(request) > 0) parsed.max_distance = request.max_distance;
  if (!text_of(request.cache).empty()) parsed.cache = parse_name<CacheMode>(request.cache);
  if (!text_of(request.objective).empty()) parsed.objective = parse_name<Objective>(request.objective);
  return parsed;
}

DatabasePaths databases_at(const char* path) { return database_paths(text_of(path)); }

}  // namespace warptune
