#include "db/formats/timestamp.hpp"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cmath>
#include <ctime>

namespace warptune {

std::optional<std::int64_t> parse_timestamp_ms(const std::string& text) {
  namespace chrono = std::chrono;
  std::tm time{};
  const char* rest =
      strptime(text.c_str(), text.find('T') == 10 ? "%Y-%m-%dT%H:%M:%S" : "%Y-%m-%d %H:%M:%S", &time);
  const auto date = chrono::year(1900 + time.tm_year) / (1 + time.tm_mon) / time.tm_mday;
  if (rest == nullptr || !date.ok()) return std::nullopt;
  chrono::milliseconds total = chrono::sys_days(date).time_since_epoch() +
                               chrono::seconds(time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec);
  if (*rest == '.') {
    ++rest;
    for (int weight = 100; *rest >= '0' && *rest <= '9'; weight /= 10, ++rest)
      total += chrono::milliseconds((*rest - '0') * weight);
  }
  if (strptime(rest, "%z", &time) != nullptr) total -= chrono::seconds(time.tm_gmtoff);
  return total.count();
}

std::string format_timestamp(double unix_ms) {
  constexpr double year_10000_ms = 253402300800e3;
  if (std::isnan(unix_ms) || unix_ms <= 0 || unix_ms >= year_10000_ms) return "";
  const std::time_t seconds = std::llround(unix_ms) / 1000;
  std::tm time{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &time));
  return fmt::format("{}.{:03}+00:00", text.data(), std::llround(unix_ms) % 1000);
}

}  // namespace warptune
