#include "reports/html/study_data.hpp"

#include <algorithm>
#include <span>

#include "reports/analysis/effects.hpp"
#include "reports/analysis/failure_groups.hpp"
#include "reports/analysis/scaling.hpp"
#include "reports/analysis/search_summary.hpp"
#include "reports/analysis/variant_comparison.hpp"
#include "reports/data/wording.hpp"
#include "reports/html/portfolio_data.hpp"
#include "reports/html/why_data.hpp"

namespace warptune::reports {
namespace {

// These limit the lengths of lists. The page says so wherever a list was shortened.
constexpr std::size_t max_levels = 32;
constexpr std::size_t max_messages = 8;
constexpr std::size_t max_runs = 10;

constexpr std::size_t max_improvements = 200;

template <class T>
std::span<const T> at_most_last(const std::vector<T>& items, std::size_t count) {
  return std::span(items).last(std::min(count, items.size()));
}

std::vector<ValueSummary> evenly_spaced_levels(const ParameterEffect& effect) {
  const std::size_t stride = (effect.levels.size() + max_levels - 1) / max_levels;
  std::vector<ValueSummary> levels;
  for (std::size_t i = 0; i < effect.levels.size(); ++i) {
    if (i % stride == 0 || i == effect.fastest || i == effect.slowest) levels.push_back(effect.levels[i]);
  }
  return levels;
}

JsonText effect_data(const Study& study, const ParameterEffect& effect) {
  const CandidateTable::Column& column = study.candidates.columns()[effect.column];
  const std::uint32_t chosen = column.active_code(*study.best);
  // The table's first columns are the spec's parameters, in the spec's order.
  const bool in_spec = study.spec && effect.column < study.spec->parameters.size();
  const Parameter* parameter = in_spec ? &study.spec->parameters[effect.column] : nullptr;
  const auto level_data = [&](const ValueSummary& level) {
    return JsonText::array(std::initializer_list<JsonText>{
        to_text(level.value), level.tried, level.best ? study.time_us(*level.best) : JsonText()});
  };
  return JsonText::object({{"name", column.name},
                           {"about", in_spec ? parameter->description : ""},
                           {"when", in_spec && !parameter->when.empty() ? parameter->when.text() : ""},
                           {"ratio", effect.ratio},
                           {"clear", effect.clear},
                           {"chosen", chosen == 0 ? JsonText() : to_text(column.value(chosen))},
                           {"values", effect.levels.size()},
                           {"levels", JsonText::array(evenly_spaced_levels(effect), level_data)}});
}

JsonText effects_data(const Study& study) {
  const std::vector<ParameterEffect> ranked = effects(study);
  return JsonText::object({{"finding", effects_finding(study, ranked)},
                           {"ranked", JsonText::array(ranked, [&](const ParameterEffect& one) {
                              return effect_data(study, one);
                            })}});
}

JsonText variants_data(const Study& study) {
  const VariantComparison variants = compare_variants(study);
  const auto entry_data = [&](const VariantComparison::NamedRow& entry) {
    return JsonText::object({{"name", entry.name}, {"candidate", candidate_data(study, entry.row)}});
  };
  return JsonText::object({{"finding", variants.finding},
                           {"lessons", JsonText::array(variants.single_changes)},
                           {"entries", JsonText::array(variants.entries, entry_data)}});
}

JsonText distribution_data(const Study& study) {
  const Distribution spread = distribution(study);
  return JsonText::object({{"finding", spread.finding},
                           {"low", spread.low_us},
                           {"high", spread.high_us},
                           {"counts", JsonText::array(spread.counts)}});
}

JsonText progress_data(const Study& study) {
  const auto step_data = [](const Improvement& step) {
    return JsonText::array(std::initializer_list<JsonText>{step.at_s, step.tried, step.time_us});
  };
  return JsonText::object(
      {{"finding", progress_finding(study)},
       {"steps", JsonText::array(at_most_last(study.improvements, max_improvements), step_data)},
       {"end", step_data(study.end)}});
}

JsonText energy_data(const Study& study) {
  std::vector<JsonText> points;
  for (const Finalist& finalist : study.finalists) {
    if (!(finalist.energy_j > 0)) continue;
    points.push_back(
        JsonText::object({{"config", study.candidates.describe(*study.candidates.find(finalist.config))},
                          {"time", finalist.timing.median_us},
                          {"joules", finalist.energy_j},
                          {"winner", &finalist == study.finalists.data()}}));
  }
  return JsonText::object({{"finding", energy_finding(study)}, {"points", JsonText::array(points)}});
}

JsonText failures_data(const Study& study) {
  const auto message_data = [&](const MessageGroup& group) {
    return JsonText::object({{"count", group.count},
                             {"text", study.candidates.message(group.example)},
                             {"config", study.candidates.describe(group.example)}});
  };
  const auto cause_data = [&](const StatusGroup& cause) {
    const auto messages = std::span(cause.messages).first(std::min(max_messages, cause.messages.size()));
    return JsonText::object({{"what", what_happened(cause.status)},
                             {"count", cause.count},
                             {"inCommon", listed(cause.in_common)},
                             {"messages", JsonText::array(messages, message_data)}});
  };
  const std::vector<StatusGroup> causes = group_failures(study);
  return JsonText::object(
      {{"finding", failures_finding(study, causes)}, {"causes", JsonText::array(causes, cause_data)}});
}

JsonText run_data(const Run& run) {
  return JsonText::object({{"id", run.id},
                           {"started", run.started_ms},
                           {"seconds", run.elapsed_s},
                           {"finished", run.finished},
                           {"strategy", run.strategy},
                           {"driver", run.driver},
                           {"compiler", run.compiler}});
}

JsonText mark_data(const Mark& mark) {
  return JsonText::object(
      {{"name", mark.name}, {"explanation", mark.explanation}, {"warning", mark.warning}});
}

}  // namespace

JsonText candidate_data(const Study& study, std::optional<std::size_t> row) {
  if (!row) return {};
  const CandidateTable::Row& outcome = study.candidates[*row];
  const std::string config = study.candidates.describe(*row);
  if (!outcome.timed())
    return JsonText::object({{"config", config}, {"failure", what_happened(outcome.status)}});
  return JsonText::object({{"config", config},
                           {"time", outcome.timing.median_us},
                           {"low", outcome.timing.low_us},
                           {"high", outcome.timing.high_us},
                           {"memory", outcome.memory_bytes}});
}

JsonText clipboard_data(const Study& study, std::size_t row) {
  return JsonText::object(
      {{"flags", define_flags(study, row)}, {"json", to_json(study.candidates.config(row))}});
}

JsonText study_data(const Study& study) {
  const Run& run = study.run;
  double elements = 1;
  for (const auto& dimension : run.problem.dimensions) elements *= static_cast<double>(dimension.second);
  return JsonText::object({
      {"kernel", run.kernel},
      {"size", size_label(run)},
      {"sizeNames", size_names(run.problem)},
      {"labels", to_text(Problem{.labels = run.problem.labels})},
      {"gpu", study.gpu_label},
      {"marks", JsonText::array(marks(study), mark_data)},
      {"tried", study.candidates.size()},
      {"timed", study.timed},
      {"elements", elements},
      {"bytes", run.bytes},
      {"gbps", bandwidth_gbps(study)},
      {"share", share_of_ceiling(study)},
      {"gain", gain(study)},
      {"bestName", study.has_winner() ? "winner" : "best so far"},
      {"best", candidate_data(study, study.best)},
      {"clipboard", study.best ? clipboard_data(study, *study.best) : JsonText()},
      {"ceilingGbps", study.ceiling_gbps},
      {"sampled", run.sampled},
      {"why", why_data(study)},
      {"effects", effects_data(study)},
      {"textbook", variants_data(study)},
      {"distribution", distribution_data(study)},
      {"progress", progress_data(study)},
      {"energy", energy_data(study)},
      {"failures", failures_data(study)},
      {"portfolios", JsonText::array(study.portfolios, portfolio_data)},
      {"runCount", study.runs.size()},
      {"runs", JsonText::array(at_most_last(study.runs, max_runs), run_data)},
  });
}

}  // namespace warptune::reports
