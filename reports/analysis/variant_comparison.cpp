#include "reports/analysis/variant_comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "db/model/timing_thresholds.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

using Column = CandidateTable::Column;

// Returns the parameter in which two rows differ, if there is only one. A parameter that has an effect in `a`
// and none in `b` counts as a difference too.
const Column* sole_difference(const CandidateTable& table, std::size_t a, std::size_t b) {
  const Column* found = nullptr;
  for (const Column& parameter : table.columns()) {
    if (parameter.codes[a] == parameter.codes[b]) continue;
    if (found != nullptr) return nullptr;
    found = &parameter;
  }
  return found;
}

std::string speed_against(const Study& study, std::size_t row, std::size_t other) {
  const double ratio = study.time_us(other) / study.time_us(row);
  switch (
      compare(study.candidates[row].timing, study.candidates[other].timing, timing_thresholds.tie_margin)) {
    case Verdict::Faster:
      return margin(ratio) + " faster than";
    case Verdict::Slower:
      return margin(1 / ratio) + " slower than";
    case Verdict::Unclear:
      break;
  }
  return "level with";
}

std::string single_change_finding(const Study& study, const VariantComparison::NamedRow& from,
                                  const VariantComparison::NamedRow& to, const Column& changed) {
  std::string text = fmt::format("With {}={} in place of {}, “{}” is {} “{}”", changed.name,
                                 to_text(changed.value(changed.codes[*to.row])),
                                 to_text(changed.value(changed.codes[*from.row])), to.name,
                                 speed_against(study, *to.row, *from.row), from.name);
  const auto before = static_cast<double>(study.candidates[*from.row].memory_bytes);
  const auto after = static_cast<double>(study.candidates[*to.row].memory_bytes);
  if (before > 0 && after > 0 && before != after) {
    text += fmt::format(", and takes {} {} memory", percent(std::abs(after / before - 1)),
                        after > before ? "more" : "less");
  }
  return text + ".";
}

std::string winner_finding(const Study& study, const std::vector<VariantComparison::NamedRow>& timed) {
  const auto [fastest, slowest] = std::minmax_element(
      timed.begin(), timed.end(),
      [&](const auto& a, const auto& b) { return study.time_us(*a.row) < study.time_us(*b.row); });
  std::string text = fmt::format("{} is {} “{}”", study.has_winner() ? "The winner" : "The best so far",
                                 speed_against(study, *study.best, *fastest->row), fastest->name);
  if (timed.size() == 1) return text + ".";
  return fmt::format("{}, the best textbook variant, and {} “{}”.", text,
                     speed_against(study, *study.best, *slowest->row), slowest->name);
}

}  // namespace

VariantComparison compare_variants(const Study& study) {
  VariantComparison variants;
  if (!study.spec) return variants;
  std::vector<VariantComparison::NamedRow> timed;
  for (const Variant& variant : study.spec->variants) {
    const VariantComparison::NamedRow entry{variant.name, study.candidates.find(variant.config)};
    variants.entries.push_back(entry);
    if (!entry.row || !study.candidates[*entry.row].timed()) continue;
    for (const VariantComparison::NamedRow& earlier : std::views::reverse(timed)) {
      if (const Column* changed = sole_difference(study.candidates, *earlier.row, *entry.row)) {
        variants.single_changes.push_back(single_change_finding(study, earlier, entry, *changed));
        break;
      }
    }
    timed.push_back(entry);
  }
  if (!timed.empty()) variants.finding = winner_finding(study, timed);
  return variants;
}

}  // namespace warptune::reports
