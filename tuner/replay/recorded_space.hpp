#pragma once

#include <memory>
#include <string>
#include <vector>

#include "db/model/records.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

/// What is known of one kernel on one GPU and problem: a space with a result for every point. Cheap to copy.
class RecordedSpace {
 public:
  /// Of results for the same configuration, the last counts. Throws InputError if there are none.
  explicit RecordedSpace(RunRecord record);

  const Run& run() const { return record_->run; }
  const Space& space() const { return space_; }

  /// Throws Error for a configuration that was not recorded.
  const Result& result(const Config& config) const;

  /// The least valid time. Zero if everything failed.
  double optimum_us() const { return optimum_us_; }

  /// Whether any result says how long it took to compile or to time.
  bool has_durations() const;

  Prior as_prior() const;

 private:
  Space space_;
  std::shared_ptr<const RunRecord> record_;  ///< Its results are in the space's order.
  double optimum_us_ = 0;
};

/// "transpose on NVIDIA H100, rows=512,cols=512", without what the run leaves unsaid.
std::string describe_search(const Run& run);

/// Joins the runs of each GPU, kernel and problem, as a resumed search leaves several. The latest run decides
/// which code, cache mode, objective and parameters count; runs with others are left out.
std::vector<RunRecord> join_runs(std::vector<RunRecord> runs);

}  // namespace warptune
