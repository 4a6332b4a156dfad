#include "reports/explain/explanation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/base/precondition.hpp"
#include "reports/data/wording.hpp"
#include "reports/explain/causes.hpp"
#include "reports/explain/space_advice.hpp"

namespace warptune::reports {
namespace {

constexpr double real_difference = 1.03, near_ceiling = 0.9;
constexpr std::size_t max_causes = 2;

std::string subject_of(const Figures& figures) {
  const bool is_role = figures.name == "winner" || figures.name == "default" || figures.name == "best so far";
  return is_role ? "the " + figures.name : "'" + figures.name + "'";
}

std::string capitalized(std::string text) {
  if (text.starts_with('t')) text[0] = 'T';
  return text;
}

/// Says what the counters show where no rule applies.
std::string what_warps_wait_for(const Figures& figures) {
  const std::optional<Stall> stall = leading_stall(figures);
  return stall ? fmt::format(" Its warps wait most for {} ({} of the stalls).", stall->what,
                             percent(stall->share))
               : "";
}

std::vector<Finding> findings_on_fastest(const Study& study, const Figures& fastest) {
  const std::string subject = capitalized(subject_of(fastest));
  const std::optional<Ceiling> ceiling = study.ceiling();
  const double share = ceiling ? ceiling->time_us / fastest.time_us : 0;
  std::vector<Finding> findings;
  if (ceiling) {
    const std::optional<double> traffic =
        ceiling->is_compute ? std::nullopt : traffic_ratio(fastest, study.run);
    findings.push_back(
        {share < near_ceiling  ? "below_ceiling"
         : ceiling->is_compute ? "at_compute_limit"
                               : "at_memory_limit",
         fastest.name,
         fmt::format("{} {} at {} of this GPU's {} rate{}.", subject,
                     traffic ? fmt::format("moves {:.2f} times the bytes that it must,", *traffic) : "runs",
                     percent(share), ceiling->is_compute ? "arithmetic" : study.run.traffic,
                     share < near_ceiling ? ""
                     : share < 0.995      ? fmt::format(", so there is at most {} left", percent(1 - share))
                                          : ", so there is nothing left")});
    if (share >= near_ceiling) return findings;
  } else {
    findings.push_back(
        {"no_ceiling", fastest.name,
         study.run.bytes > 0 || study.run.flops
             ? "No measured ceiling is known to bind this kernel, so the figures do not tell how much is "
               "left."
             : R"(The spec gives neither "bytes" nor "flops", so the figures do not tell how much is left.)"});
  }
  const std::vector<Cause> causes = causes_of(fastest, study.run);
  for (const Cause& cause : std::span(causes).first(std::min(causes.size(), max_causes)))
    findings.push_back({cause.rule, fastest.name, fmt::format("{} {}.", subject, cause.text)});
  if (causes.empty()) {
    findings.push_back({"unexplained", fastest.name,
                        fmt::format("The figures do not single out what holds {} back.{}",
                                    subject_of(fastest), what_warps_wait_for(fastest))});
  }
  return findings;
}

/// Returns the causes that `other` has, and that `fastest` lacks or has much less of.
std::vector<Cause> distinguishing_causes(const Figures& other, const Figures& fastest, const Run& run) {
  // Without counters on both sides, a cause that only counters show could be one that they share.
  Figures comparable = other;
  if (fastest.counters.empty()) comparable.counters.clear();
  const std::vector<Cause> shared = causes_of(fastest, run);
  std::vector<Cause> causes = causes_of(comparable, run);
  std::erase_if(causes, [&](const Cause& cause) {
    return std::ranges::any_of(shared, [&](const Cause& each) {
      return each.rule == cause.rule && cause.severity < 1.5 * each.severity;
    });
  });
  causes.resize(std::min(causes.size(), max_causes));
  return causes;
}

std::vector<Finding> findings_on_other(const Study& study, const Figures& other, const Figures& fastest) {
  const double ratio = other.time_us / fastest.time_us;
  const std::string subject = capitalized(subject_of(other));
  if (ratio < real_difference)
    return {{"level", other.name, fmt::format("{} is within 3% of {}.", subject, subject_of(fastest))}};
  const std::string slower =
      fmt::format("{} takes {} {}", subject, longer_than(ratio - 1), subject_of(fastest));
  std::vector<Finding> findings;
  for (const Cause& cause : distinguishing_causes(other, fastest, study.run)) {
    findings.push_back({cause.rule, other.name,
                        findings.empty() ? fmt::format("{}: it {}.", slower, cause.text)
                                         : fmt::format("It also {}.", cause.text)});
  }
  if (!findings.empty()) return findings;
  const double instructions = other.counter("instructions").value_or(0),
               fewest = fastest.counter("instructions").value_or(0);
  if (fewest > 0 && instructions > 1.5 * fewest && other.counter("compute_percent") > 60)
    return {{"instructions", other.name,
             fmt::format("{}: it keeps the SMs busy with {} as many instructions.", slower,
                         times(instructions / fewest))}};
  return {{"unexplained", other.name,
           fmt::format("{}, and the figures do not single out why.{}", slower, what_warps_wait_for(other))}};
}

}  // namespace

std::vector<Figures> usual_figures(const Study& study) {
  std::vector<std::pair<std::optional<std::size_t>, std::string>> named{
      {study.best, study.has_winner() ? "winner" : "best so far"}, {study.default_row, "default"}};
  for (const Variant& variant : study.spec ? study.spec->variants : std::vector<Variant>{})
    named.emplace_back(study.candidates.find(variant.config), variant.name);
  std::vector<Figures> all;
  std::set<std::size_t> rows;
  for (const auto& [row, name] : named) {
    if (row && study.candidates[*row].timed() && rows.insert(*row).second)
      all.push_back(figures_of(study, *row, name));
  }
  return all;
}

Explanation explain(const Study& study, std::vector<Figures> compared) {
  precondition(!compared.empty(), "there is a configuration to explain");
  const Figures& fastest = compared.front();
  std::vector<Finding> findings = findings_on_fastest(study, fastest);
  for (const Figures& other : std::span(compared).subspan(1))
    std::ranges::move(findings_on_other(study, other, fastest), std::back_inserter(findings));
  if (study.candidates.find(fastest.config) == study.best)
    std::ranges::move(space_advice(study), std::back_inserter(findings));
  return {std::move(compared), std::move(findings)};
}

JsonText explanation_json(const Study& study, const Explanation& explanation) {
  const auto figures_json = [](const Figures& each) {
    const auto known = [](auto number) { return number > 0 ? JsonText(number) : JsonText(); };
    return JsonText::object({{"name", each.name},
                             {"config", JsonText::raw(to_json(each.config))},
                             {"time_us", each.time_us},
                             {"registers", known(each.resources.registers)},
                             {"spill_bytes", each.resources.spill_bytes},
                             {"shared_bytes", each.resources.shared_bytes},
                             {"occupancy", known(each.occupancy)},
                             {"blocks", known(each.blocks)},
                             {"counters", JsonText::object(each.counters, std::identity{})}});
  };
  const auto finding_json = [](const Finding& each) {
    return JsonText::object({{"rule", each.rule}, {"subject", each.subject}, {"text", each.text}});
  };
  const std::optional<Ceiling> ceiling = study.ceiling();
  return JsonText::object({{"kernel", study.run.kernel},
                           {"gpu", study.run.gpu.name},
                           {"size", to_text(study.run.problem)},
                           {"origin", name_of(study.run.origin)},
                           {"marks", JsonText::array(marks(study), &Mark::name)},
                           {"ceiling", !ceiling              ? JsonText()
                                       : ceiling->is_compute ? "compute"
                                                             : "memory"},
                           {"ceiling_us", ceiling ? JsonText(ceiling->time_us) : JsonText()},
                           {"findings", JsonText::array(explanation.findings, finding_json)},
                           {"configs", JsonText::array(explanation.compared, figures_json)}});
}

}  // namespace warptune::reports
