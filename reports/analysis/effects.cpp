#include "reports/analysis/effects.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/model/timing_thresholds.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

std::optional<ParameterEffect> effect_of(const Study& study, std::size_t column) {
  const CandidateTable& table = study.candidates;
  const CandidateTable::Column& parameter = table.columns()[column];
  std::vector<ValueSummary> by_code(parameter.values.size() + 1);
  for (std::size_t row = 0; row < table.size(); ++row) {
    ValueSummary& level = by_code[parameter.active_code(row)];
    ++level.tried;
    if (table[row].timed() && (!level.best || study.time_us(row) < study.time_us(*level.best)))
      level.best = row;
  }

  ParameterEffect effect{.column = column};
  std::vector<std::pair<double, std::size_t>> timed;
  for (const std::uint32_t code : parameter.sorted_codes()) {
    const ValueSummary& level = by_code[code];
    if (level.best) timed.emplace_back(study.time_us(*level.best), effect.levels.size());
    if (level.tried > 0) effect.levels.push_back({parameter.value(code), level.tried, level.best});
  }
  if (timed.size() < 2) return std::nullopt;

  const auto [fastest, slowest] = std::minmax_element(timed.begin(), timed.end());
  effect.fastest = fastest->second;
  effect.slowest = slowest->second;
  effect.ratio = slowest->first / fastest->first;
  effect.clear = compare(table[*effect.levels[effect.fastest].best].timing,
                         table[*effect.levels[effect.slowest].best].timing,
                         timing_thresholds.tie_margin) == Verdict::Faster;
  return effect;
}

}  // namespace

std::vector<ParameterEffect> effects(const Study& study) {
  std::vector<ParameterEffect> ranked;
  for (std::size_t column = 0; column < study.candidates.columns().size(); ++column) {
    if (std::optional<ParameterEffect> effect = effect_of(study, column))
      ranked.push_back(std::move(*effect));
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const ParameterEffect& a, const ParameterEffect& b) {
    return std::pair(a.clear, a.ratio) > std::pair(b.clear, b.ratio);
  });
  return ranked;
}

std::string effects_finding(const Study& study, const std::vector<ParameterEffect>& ranked) {
  if (study.timed == 0) return "No candidate has a time, so no parameter can be judged.";
  if (ranked.empty()) return "No parameter was timed at more than one value, so none can be judged.";
  const ParameterEffect& top = ranked.front();
  if (!top.clear) return "No parameter makes a difference beyond the noise.";
  return fmt::format(
      "{0} matters most: the best candidate with {0}={1} is {2} faster than the best with {0}={3}.",
      study.candidates.columns()[top.column].name, to_text(top.levels[top.fastest].value), margin(top.ratio),
      to_text(top.levels[top.slowest].value));
}

}  // namespace warptune::reports
