#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/lookup/layered_winners.hpp"
#include "db/model/run_filter.hpp"
#include "db/store/store.hpp"
#include "reports/data/study.hpp"

namespace warptune::reports {

/// Reads databases as studies. If several hold the same study, one with a winner is used, chosen by winner_precedence. Every method throws StoreError.
class StudyReader {
 public:
  explicit StudyReader(const DatabasePaths& paths);

  /// Returns the runs of all databases, oldest first within each.
  const std::vector<Run>& runs() const { return runs_; }

  /// Returns the studies of the runs that pass the filter, sorted by key. The hundreds of sizes that were
  /// sampled from the shipped ranges are left out, unless they hold a rule or the filter names sizes or runs.
  std::vector<Study> studies(const RunFilter& wanted);

  /// Returns the same studies as they were before the runs that published their winners. A study that had no winner then is left out.
  std::vector<Study> previous_studies(std::span<const Study> current);

 private:
  /// One database's runs for one StudyKey.
  struct StudyRuns {
    std::size_t store = 0;
    std::vector<const Run*> runs;
    CurrentWinner winner;  ///< Without a winner, the latest of the most trusted runs and no finalists.
  };

  void find_winner(StudyRuns& group, const RunFilter& filter) const;
  Study read(const StudyRuns& group);
  void read_candidates(const StudyRuns& group, Study& study) const;
  std::shared_ptr<const Spec> spec_of(std::size_t store, const Run& run);
  std::string gpu_label(const Run& run) const;

  std::vector<Store> stores_;
  std::optional<std::filesystem::path> shipped_;
  /// These are read before the runs. If another process adds a run in between, it merely has no winner yet.
  LayeredWinners current_;
  std::vector<Run> runs_;
  std::map<StudyKey, std::vector<StudyRuns>> groups_;
  std::map<std::pair<std::size_t, std::string>, std::vector<Finalist>> winners_;  ///< By store and run id.
  std::vector<CurrentWinner> ceilings_;
  std::map<std::string, std::vector<Gpu>> gpus_by_name_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const Spec>> specs_;
  std::set<std::string> current_portfolios_;  ///< The ids of the runs that hold them.
};

/// Returns the selected studies of one side of a comparison. `name` is a database file, or else a prefix of the id of one run in `databases`. Throws InputError if it is neither, and StoreError.
std::vector<Study> read_side(const std::string& name, const DatabasePaths& databases, RunFilter filter);

}  // namespace warptune::reports
