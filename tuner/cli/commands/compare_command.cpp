#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "reports/analysis/comparison.hpp"
#include "reports/data/study_reader.hpp"
#include "reports/data/wording.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

struct CompareOptions : CommonOptions {
  std::vector<std::string> sides;  ///< The old side and then the new one.
  double threshold = reports::default_threshold;
  RunFilter filter;
};

Json study_key_json(const reports::Study& study) {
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
          {"high_us", timing.high_us},   {"energy_j", positive_or_null(energy_j)}};
}

Json change_json(const reports::StudyChange& change) {
  using enum reports::ChangeKind;
  const reports::CandidateDiff& overlap = change.overlap;
  Json json = study_key_json(*change.after);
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
  for (const reports::Study* study : comparison.only_before) only_old.push_back(study_key_json(*study));
  for (const reports::Study* study : comparison.only_after) only_new.push_back(study_key_json(*study));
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

ExitStatus run_compare(const CompareOptions& options) {
  const DatabasePaths databases = database_paths(options.database);
  const std::vector<reports::Study> before = reports::read_side(options.sides[0], databases, options.filter);
  const std::vector<reports::Study> after = reports::read_side(options.sides[1], databases, options.filter);
  const reports::Comparison comparison = compare_studies(before, after, options.threshold);
  options.json ? print_comparison_json(comparison) : print_comparison(comparison);
  // A CI job that compared nothing must not pass.
  if (comparison.changes.empty()) return ExitStatus::NoAnswer;
  return comparison.regressions() > 0 ? ExitStatus::Regression : ExitStatus::Done;
}

}  // namespace

Subcommand compare_command() {
  Subcommand command("compare", "Compare the winners of two databases or two runs, and fail on a regression",
                     R"(
Exits with 4 if a winner is slower beyond both the threshold and the noise, or if nothing works
where something did; with 3 if the two have nothing in common.

Examples:
  warptune compare old.db new.db
  warptune compare old.db new.db --kernel transpose --threshold 5% --json)");
  CompareOptions& options = command.bind(run_compare);
  command.positionals("SIDES", options.sides, 2, 2,
                      "OLD and NEW: each a database file, or the id of a run in --db");
  command.option("--threshold", "PERCENT", options.threshold, "The least change that counts (default: 3%)",
                 parse_fraction);
  command.repeated_option("--kernel", "NAME", options.filter.kernels, "Only this kernel");
  command.repeated_option("--gpu", "NAME", options.filter.gpus, "Only GPUs with this in their name");
  command.repeated_option("--size", "SIZE", options.filter.sizes, "Only sizes like 4096x4096 or type=f16");
  return command;
}

}  // namespace warptune
