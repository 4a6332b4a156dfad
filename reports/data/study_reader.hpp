#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/lookup/choice.hpp"
#include "db/model/run_filter.hpp"
#include "db/store/store.hpp"
#include "reports/data/study.hpp"

namespace warptune::reports {

/// Databases, read as studies. Where several hold the same study, the first with a winner is used, except
/// that real results go before emulated and replayed ones. Everything throws StoreError.
class StudyReader {
 public:
  explicit StudyReader(const DatabasePaths& paths);

  /// Of all the databases, oldest first within each.
  const std::vector<Run>& runs() const { return runs_; }

  /// In the order of their keys.
  std::vector<Study> studies(const RunFilter& filter);

  /// The same studies as they stood before the runs that published their winners. Those that had no winner
  /// then are left out.
  std::vector<Study> previous_studies(std::span<const Study> current);

 private:
  /// One database's runs for one key, and which of them speaks for the study.
  struct StudyRuns {
    std::size_t store = 0;
    std::vector<const Run*> runs;
    CurrentWinner winner;  ///< Without a winner, the latest of the most trusted runs and no finalists.
  };

  void find_winner(StudyRuns& group, const RunFilter& filter) const;
  Study read(const StudyRuns& group);
  void read_candidates(const StudyRuns& group, Study& study) const;
  std::shared_ptr<const Spec> spec_of(std::size_t store, const Run& run);
  std::string staleness(std::size_t store, const Run& run);
  std::string gpu_label(const Run& run) const;

  std::vector<Store> stores_;
  std::optional<std::filesystem::path> shipped_;
  std::vector<Run> runs_;
  std::map<StudyKey, std::vector<StudyRuns>> groups_;
  std::map<std::pair<std::size_t, std::string>, std::vector<Finalist>> winners_;  ///< By store and run id.
  std::vector<CurrentWinner> ceilings_;
  std::map<std::string, std::vector<Gpu>> gpus_by_name_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const Spec>> specs_;
  std::map<std::string, const Run*> newest_with_source_;          ///< By kernel.
  std::map<std::string, std::optional<KernelVersion>> builtins_;  ///< By kernel.
};

/// The selected studies of one side of a comparison. `name` is a database file or else the id, or the
/// beginning of the id, of one run in `databases`. Throws InputError if it is neither, and StoreError.
std::vector<Study> read_side(const std::string& name, const DatabasePaths& databases, RunFilter filter);

}  // namespace warptune::reports
