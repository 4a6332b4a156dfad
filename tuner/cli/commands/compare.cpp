#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "reports/analysis/comparison.hpp"
#include "reports/data/comparison_side.hpp"
#include "reports/data/wording.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

Json compared_subject_json(const reports::Study& study) {
  const Run& run = study.run;
  return {
      {"kernel", run.kernel},        {"problem", to_text(run.problem)},     {"gpu", run.gpu.name},
      {"cache", name_of(run.cache)}, {"objective", name_of(run.objective)}, {"origin", name_of(run.origin)}};
}

Json compared_winner_json(const reports::Study& study) {
  if (!study.best) return nullptr;
  const Timing& timing = study.candidates[*study.best].timing;
  const double energy_j = study.has_winner() ? study.finalists.front().energy_j : 0;
  return {{"run", study.run.id},         {"config", json_of(study.candidates.config(*study.best))},
          {"time_us", timing.median_us}, {"low_us", timing.low_us},
          {"high_us", timing.high_us},   {"energy_j", energy_j > 0 ? Json(energy_j) : Json()}};
}

Json change_json(const reports::StudyChange& change) {
  using enum reports::ChangeKind;
  const reports::CandidateDiff& overlap = change.overlap;
  Json json = compared_subject_json(*change.after);
  json.update({{"verdict", name_of(change.outcome)},
               {"change", change.fraction ? Json(*change.fraction) : Json()},
               {"old", compared_winner_json(*change.before)},
               {"new", compared_winner_json(*change.after)},
               {"notes", change.notes},
               {"candidates",
                {{"faster", overlap.count(Faster)},
                 {"slower", overlap.count(Slower)},
                 {"unclear", overlap.count(Unclear)},
                 {"failing", overlap.count(Failing)},
                 {"only_old", overlap.only_before.size()},
                 {"only_new", overlap.only_after.size()}}}});
  return json;
}

void print_comparison_json(const reports::Comparison& comparison) {
  Json changes = Json::array(), only_old = Json::array(), only_new = Json::array();
  for (const reports::StudyChange& change : comparison.changes) changes.push_back(change_json(change));
  for (const reports::Study* study : comparison.only_before)
    only_old.push_back(compared_subject_json(*study));
  for (const reports::Study* study : comparison.only_after) only_new.push_back(compared_subject_json(*study));
  print_json({{"finding", comparison.finding()},
              {"threshold", comparison.threshold},
              {"regressions", comparison.regressions()},
              {"changes", changes},
              {"only_old", only_old},
              {"only_new", only_new}});
}

void print_comparison(const reports::Comparison& comparison) {
  const auto best_time = [](const reports::Study* study) {
    return study->best ? format_time(study->time_us(*study->best)) : "-";
  };
  Table table({"kernel", "size", "GPU", ">old", ">new", ">change", "verdict", "notes"});
  for (const reports::StudyChange& change : comparison.changes) {
    const reports::Study& study = *change.after;
    table.add({study.run.kernel, reports::size_label(study.run), study.gpu_label, best_time(change.before),
               best_time(change.after), change.fraction ? reports::signed_percent(*change.fraction) : "-",
               std::string(name_of(change.outcome)), joined(change.notes)});
  }
  if (!comparison.changes.empty()) table.print();
  for (const reports::Study* study : comparison.only_before) print_line("only in old: " + title(*study));
  for (const reports::Study* study : comparison.only_after) print_line("only in new: " + title(*study));
  print_line(comparison.finding());
}

ExitStatus compare_sides(const Arguments& arguments) {
  const double threshold = arguments.fraction("--threshold").value_or(reports::default_threshold);
  const DatabasePaths databases = database_paths(arguments.database());
  const RunFilter selection{arguments.all("--kernel"), arguments.all("--gpu"), arguments.all("--size")};
  const std::vector<reports::Study> before =
      reports::read_side(arguments.positionals[0], databases, selection);
  const std::vector<reports::Study> after =
      reports::read_side(arguments.positionals[1], databases, selection);
  const reports::Comparison comparison = compare_studies(before, after, threshold);
  arguments.json() ? print_comparison_json(comparison) : print_comparison(comparison);
  // A gate that compared nothing must not pass.
  if (comparison.changes.empty()) return ExitStatus::NoAnswer;
  return comparison.regressions() > 0 ? ExitStatus::Regression : ExitStatus::Done;
}

}  // namespace

Command compare_command() {
  constexpr auto repeated = Option::Kind::Repeated;
  return {
      .name = "compare",
      .summary = "Compare the winners of two databases or two runs, and fail on a regression",
      .details =
          "Exits with 4 if a winner is slower beyond both the threshold and the noise, or if nothing works\n"
          "where something did; with 3 if the two have nothing in common.\n\n"
          "Examples:\n"
          "  warptune compare old.db new.db\n"
          "  warptune compare old.db new.db --kernel transpose --threshold 5% --json",
      .positional = {"SIDES", "OLD and NEW: each a database file, or the id of a run in --db", 2, 2},
      .options = {{"--threshold", "PERCENT", "The least change that counts (default: 3%)"},
                  {"--kernel", "NAME", "Only this kernel", repeated},
                  {"--gpu", "NAME", "Only GPUs with this in their name", repeated},
                  {"--size", "SIZE", "Only sizes like 4096x4096 or type=f16", repeated}},
      .run = compare_sides};
}

}  // namespace warptune
