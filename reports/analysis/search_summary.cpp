#include "reports/analysis/search_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "db/base/units.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

constexpr std::size_t bin_count = 40;

std::string spread_finding(const Study& study, std::span<const std::size_t> timed) {
  if (timed.size() == 1)
    return "Only one candidate has a time: " + format_time(study.time_us(timed[0])) + ".";
  const double best_us = study.time_us(*study.best);
  const auto near = static_cast<std::size_t>(std::count_if(
      timed.begin(), timed.end(), [&](std::size_t row) { return study.time_us(row) <= best_us * 1.05; }));
  if (study.thinned) {
    return fmt::format(
        "Only {} of the timed candidates were kept, the best ones above all; the slowest takes {} as long as "
        "{}.",
        grouped(timed.size()), times(study.time_us(timed.back()) / best_us), study.best_name());
  }
  return fmt::format("{} of {} timed candidates {} within 5% of {}; the median one takes {} as long.",
                     grouped(near), grouped(timed.size()), near == 1 ? "is" : "are", study.best_name(),
                     times(study.time_us(timed[timed.size() / 2]) / best_us));
}

std::string duration(double seconds) {
  if (seconds >= 7200) return fmt::format("{:.1f} h", seconds / 3600);
  if (seconds >= 120) return fmt::format("{:.0f} min", seconds / 60);
  return format_time(seconds * 1e6);
}

}  // namespace

Distribution distribution(const Study& study) {
  if (study.timed == 0) return {.finding = "No candidate has a time."};
  const auto timed = std::span(study.ranking).first(study.timed);
  Distribution spread{.low_us = study.time_us(timed.front()),
                      .counts = std::vector<std::size_t>(bin_count),
                      .finding = spread_finding(study, timed)};
  spread.high_us = std::max(study.time_us(timed.back()), spread.low_us * 1.1);
  const double start = std::log(spread.low_us), width = (std::log(spread.high_us) - start) / bin_count;
  for (const std::size_t row : timed) {
    const double bin = (std::log(study.time_us(row)) - start) / width;
    ++spread.counts[bin < bin_count ? static_cast<std::size_t>(bin) : bin_count - 1];
  }
  return spread;
}

std::string progress_finding(const Study& study) {
  if (study.thinned) return "Only a part of the search's results was kept, so its progress is approximate.";
  if (study.improvements.empty()) return "The search timed no candidate.";
  const Improvement& near =
      *std::find_if(study.improvements.begin(), study.improvements.end(),
                    [&](const Improvement& step) { return step.time_us <= study.end.time_us * 1.01; });
  const std::string text = fmt::format("The search came within 1% of its best time at candidate {} of {}",
                                       grouped(near.tried), grouped(study.end.tried));
  if (near.at_s <= 0) return text + ".";
  return fmt::format("{}, {} into {} of tuning.", text, duration(near.at_s), duration(study.end.at_s));
}

std::string energy_finding(const Study& study) {
  const Finalist *fastest = nullptr, *most_efficient = nullptr;
  for (const Finalist& finalist : study.finalists) {
    if (!(finalist.energy_j > 0)) continue;
    if (fastest == nullptr || finalist.timing.median_us < fastest->timing.median_us) fastest = &finalist;
    if (most_efficient == nullptr || finalist.energy_j < most_efficient->energy_j) most_efficient = &finalist;
  }
  if (fastest == nullptr) return "";
  if (fastest == most_efficient) return "The fastest finalist also uses the least energy.";
  return fmt::format("The most frugal finalist uses {} less energy than the fastest, and takes {} longer.",
                     percent(1 - most_efficient->energy_j / fastest->energy_j),
                     percent(most_efficient->timing.median_us / fastest->timing.median_us - 1));
}

}  // namespace warptune::reports
