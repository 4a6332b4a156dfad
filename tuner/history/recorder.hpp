#pragma once

#include "db/store/store.hpp"

namespace warptune {

/// Saves a run as it goes. Results are committed several at a time, because a commit waits for the disk.
class Recorder {
 public:
  Recorder(Store& store, const Run& run, const StoredSpec& spec);

  void add(const Result& result) { unsaved_.push_back(result); }
  /// These save the new results, and the caveats that they were measured under.
  void save_if_due(const Caveats& caveats);
  void save(const Caveats& caveats);

  /// Returns how many results have been committed.
  std::int64_t saved() const { return saved_; }

 private:
  Store& store_;
  std::string run_id_;
  std::vector<Result> unsaved_;
  std::int64_t saved_ = 0;
  double due_s_;
};

}  // namespace warptune
