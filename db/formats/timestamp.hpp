#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace warptune {

/// Returns the Unix time of a text such as "2023-12-22 09:54:05.502+00:00", which may have a T in place of
/// the space. A time without an offset is in UTC.
std::optional<std::int64_t> parse_timestamp_ms(const std::string& text);

/// Returns a text such as "2023-12-22T09:54:05.502+00:00", or "" for a time before 1970 or after 9999.
std::string format_timestamp(double unix_ms);

}  // namespace warptune
