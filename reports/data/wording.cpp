#include "reports/data/wording.hpp"

#include <fmt/core.h>

#include <cmath>
#include <vector>

#include <algorithm>
#include <iterator>
#include "db/base/words.hpp"

namespace warptune::reports {
namespace {

std::string with_commas(std::string digits) {
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string size_from(const Problem& problem, const auto& text_of_part) {
  std::vector<std::string> dimensions, labels;
  std::ranges::transform(problem.dimensions, std::back_inserter(dimensions), text_of_part);
  std::ranges::transform(problem.labels, std::back_inserter(labels), text_of_part);
  if (!dimensions.empty()) labels.insert(labels.begin(), joined(dimensions, " × "));
  return joined(labels, ", ");
}

}  // namespace

std::string times(double ratio) {
  const int decimals = ratio < 9.995 ? 2 : ratio < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f}×", ratio, decimals);
}

std::string percent(double fraction) {
  return fmt::format("{:.{}f}%", fraction * 100, std::abs(fraction) < 0.0995 ? 1 : 0);
}

std::string signed_percent(double fraction) {
  const char* sign = std::abs(fraction) < 0.0005 ? "" : fraction < 0 ? "−" : "+";
  return sign + percent(std::abs(fraction));
}

std::string margin(double ratio) { return ratio < 1.1 ? percent(ratio - 1) : times(ratio); }

std::string longer_than(double fraction) {
  return fraction < 0.995 ? percent(fraction) + " longer than" : times(1 + fraction) + " as long as";
}

std::string grouped(std::size_t number) { return with_commas(std::to_string(number)); }

std::string counted(std::size_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string rate(double gigabytes_per_s) {
  if (gigabytes_per_s < 99.95) return fmt::format("{:.3g}", gigabytes_per_s);
  return with_commas(fmt::format("{:.0f}", gigabytes_per_s));
}

std::string listed(std::span<const std::string> items) {
  if (items.size() < 2) return joined(items, "");
  return joined(items.first(items.size() - 1), ", ") + " and " + items.back();
}

std::string size_values(const Problem& problem) {
  if (problem == Problem{}) return "unstated size";
  return size_from(problem, [](const auto& part) { return fmt::format("{}", part.second); });
}

std::string size_names(const Problem& problem) {
  return size_from(problem, [](const auto& part) { return part.first; });
}

std::string shortened(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && (static_cast<unsigned char>(text[max_bytes]) & 0xC0U) == 0x80U) --max_bytes;
  return std::string(text.substr(0, max_bytes)) + "…";
}

}  // namespace warptune::reports
