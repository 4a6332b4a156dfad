#pragma once

#include <memory>
#include <string>
#include <vector>

#include "db/model/records.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

/// A recording of one kernel, GPU and problem, as a space that has a result for every point. It is cheap to
/// copy.
class RecordedSpace {
 public:
  /// If a configuration has several results, the last one is used. Throws InputError if there are no results.
  explicit RecordedSpace(RunRecord record);

  const Run& run() const { return record_->run; }
  const Space& space() const { return space_; }

  /// Throws Error for a configuration that was not recorded.
  const Result& result(const Config& config) const;

  /// Returns the shortest valid time, or zero if every candidate failed.
  double optimum_us() const { return optimum_us_; }

  /// Returns whether any result records how long it took to compile or to measure.
  bool has_durations() const;

  Prior as_prior() const;

 private:
  Space space_;
  std::shared_ptr<const RunRecord> record_;  ///< Its results are in the space's order.
  double optimum_us_ = 0;
};

/// Returns text such as "transpose on NVIDIA H100, rows=512,cols=512", without the parts that the run lacks.
std::string describe_search(const Run& run);

/// Joins the runs of each GPU, kernel and problem into one, because a resumed search consists of several
/// runs. Runs whose code, cache mode, objective or parameters differ from the latest run's are left out.
std::vector<RunRecord> join_runs(std::vector<RunRecord> runs);

}  // namespace warptune
