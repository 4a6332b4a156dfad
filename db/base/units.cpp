#include "db/base/units.hpp"

#include <fmt/core.h>

#include <array>
#include <span>

namespace warptune {

namespace {

std::string scaled(double amount, double step, std::span<const char* const> units, int digits) {
  std::size_t unit = 0;
  for (; amount >= step && unit + 1 < units.size(); ++unit) amount /= step;
  const int whole_digits = amount < 10 ? 1 : amount < 100 ? 2 : 3;
  return fmt::format("{:.{}f} {}", amount, digits - whole_digits, units[unit]);
}

}  // namespace

std::string format_time(double us) { return scaled(us, 1000, std::array{"µs", "ms", "s"}, us < 10 ? 3 : 4); }

std::string format_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  return scaled(bytes, 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}, 3);
}

std::string format_gbps(double gbps) {
  return gbps < 1000 ? fmt::format("{:.4g}", gbps) : fmt::format("{:.0f}", gbps);
}

}  // namespace warptune
