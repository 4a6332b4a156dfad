#include "reports/explain/space_advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/model/timing_thresholds.hpp"
#include "reports/analysis/effects.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

/// The advice is given where the last step towards the end of the values still gained clearly.
std::optional<Finding> at_edge(const Study& study, const Parameter& parameter,
                               const ParameterEffect& effect) {
  const CandidateTable::Column& column = study.candidates.columns()[effect.column];
  const std::uint32_t code = column.active_code(study.best.value());
  const auto is_number = [](const Value& value) {
    return as_number(value) && !std::holds_alternative<bool>(value);
  };
  if (code == 0 || !std::ranges::all_of(parameter.values, is_number)) return std::nullopt;
  const auto [lowest, highest] =
      std::ranges::minmax(parameter.values, {}, [](const Value& value) { return as_number(value); });
  const Value& chosen = column.value(code);
  // No count can be below 1, and 0 and 1 alone are a switch.
  if (as_number(chosen) <= 1 || (chosen != lowest && chosen != highest)) return std::nullopt;
  const bool is_top = chosen == highest;
  const ValueSummary& next = effect.levels[is_top ? effect.levels.size() - 2 : 1];
  const double gain = next.best ? study.time_us(*next.best) / study.time_us(*study.best) : 0;
  if (gain < timing_thresholds.real_gain) return std::nullopt;
  return Finding{
      "edge_of_space", parameter.name,
      fmt::format(
          "{0}={1} is the {2} value that the spec lists, and is {3} faster than {0}={4}, so try {5} ones.",
          parameter.name, to_text(chosen), is_top ? "largest" : "smallest", margin(gain), to_text(next.value),
          is_top ? "larger" : "smaller")};
}

bool never_mattered(const Parameter& parameter, const ParameterEffect& effect) {
  const auto has_time = [](const ValueSummary& level) { return level.best.has_value(); };
  return effect.ratio < timing_thresholds.real_gain && effect.levels.size() == parameter.values.size() &&
         std::ranges::all_of(effect.levels, has_time);
}

}  // namespace

std::vector<Finding> space_advice(const Study& study) {
  const std::vector<ParameterEffect> ranked = effects(study);
  std::vector<Finding> findings;
  if (!ranked.empty()) findings.push_back({"effects", "", effects_finding(study, ranked)});
  for (const ParameterEffect& effect : ranked) {
    // The table's first columns are the spec's parameters, in the spec's order.
    if (!study.spec || effect.column >= study.spec->parameters.size()) continue;
    const Parameter& parameter = study.spec->parameters[effect.column];
    if (std::optional<Finding> finding = at_edge(study, parameter, effect))
      findings.push_back(std::move(*finding));
    if (never_mattered(parameter, effect)) {
      findings.push_back(
          {"no_effect", parameter.name,
           fmt::format("{} changes the best time at this size by less than 1%, so it can be dropped.",
                       parameter.name)});
    }
  }
  return findings;
}

}  // namespace warptune::reports
