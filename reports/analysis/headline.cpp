#include "reports/analysis/headline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "db/base/prefer.hpp"
#include "db/base/units.hpp"
#include "db/model/timing_thresholds.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

struct Gain {
  const Study* study;
  double ratio;
};

std::optional<double> gain_over_median(const Study& study) {
  if (study.timed < 3 || study.thinned) return std::nullopt;
  return study.time_us(study.ranking[study.timed / 2]) / study.time_us(*study.best);
}

std::vector<Gain> gains_of(const std::vector<const Study*>& studies,
                           std::optional<double> (*measure)(const Study&)) {
  std::vector<Gain> gains;
  for (const Study* study : studies) {
    if (const std::optional<double> ratio = measure(*study)) gains.push_back({study, *ratio});
  }
  return gains;
}

std::string gain_sentence(const std::vector<Gain>& gains, std::string_view baseline) {
  const Gain& top =
      *std::max_element(gains.begin(), gains.end(), [](Gain a, Gain b) { return a.ratio < b.ratio; });
  if (top.ratio <= 1 + timing_thresholds.tie_margin)
    return fmt::format("Tuning found nothing faster than {}.", baseline);
  if (gains.size() == 1) {
    return fmt::format("Tuning gains {} over {} for {}.", margin(top.ratio), baseline, title(*top.study));
  }
  double log_sum = 0;
  for (const Gain& one : gains) log_sum += std::log(one.ratio);
  return fmt::format("Tuning gains {} over {} on average, and {} for {}.",
                     margin(std::exp(log_sum / static_cast<double>(gains.size()))), baseline,
                     margin(top.ratio), title(*top.study));
}

std::string timed_headline(std::vector<const Study*> timed) {
  // The sizes that were sampled from a range include its extremes, which nobody asked for.
  prefer(timed, [](const Study* study) { return !study->run.sampled; });
  if (const auto gains = gains_of(timed, gain); !gains.empty()) return gain_sentence(gains, "the default");
  if (const auto gains = gains_of(timed, gain_over_median); !gains.empty()) {
    return gain_sentence(gains, "the median candidate");
  }
  const Study& first = *timed.front();
  return fmt::format("The best time for {} is {}; too few candidates are stored to say what tuning gains.",
                     title(first), format_time(first.time_us(*first.best)));
}

}  // namespace

std::string headline(std::span<const Study> studies) {
  std::vector<const Study*> real, simulated;
  std::size_t candidates = 0;
  for (const Study& study : studies) {
    if (study.best) (is_simulated(study.run) ? simulated : real).push_back(&study);
    candidates += study.candidates.size();
  }
  if (!real.empty()) return timed_headline(real);
  if (!simulated.empty()) return timed_headline(simulated) + " None of this was measured on a GPU.";
  if (candidates == 0) return "There are no results yet.";
  return fmt::format("There is no winner: {} tried, and none has a valid time.",
                     counted(candidates, "candidate"));
}

}  // namespace warptune::reports
