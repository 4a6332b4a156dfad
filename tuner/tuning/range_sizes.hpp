#pragma once

#include "tuner/ranges/size_picker.hpp"
#include "tuner/tuning/range_times.hpp"
#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// Chooses the sizes of a task's range, among those that its spec wants and that the GPU can tune.
class RangeSizes {
 public:
  /// `planned` must outlive it.
  RangeSizes(const PlannedTask& planned, Gpu gpu, std::int64_t free_bytes);
  RangeSizes(const RangeSizes&) = delete;
  RangeSizes& operator=(const RangeSizes&) = delete;

  /// Returns why no size can be tuned, or nothing if one can.
  std::optional<std::string> obstacle_to_all();

  /// Returns the outline, and the sizes at which the data outgrows L2 and the default's grid fills the GPU.
  /// Throws InputError if no size can be tuned.
  std::vector<Problem> first();

  /// Returns a size between two that are each slow with the other's winner, or else one far from all others.
  /// `tuned` is the number of sizes so far.
  std::optional<Problem> next(const RangeTimes& times, const PortfolioGoal& goal, std::size_t tuned);

  /// Returns a size where the rule's choice is least certain. The configuration that it chooses there has met
  /// the goal only at sizes that are far away.
  std::optional<Problem> least_tested(const Portfolio& portfolio, const RangeTimes& times,
                                      const PortfolioGoal& goal);

  SizePicker& picker() { return picker_; }

 private:
  bool is_wanted(const Problem& size) const;
  /// Returns whether a size has a candidate, and leaves half of the memory free.
  bool can_tune(const Problem& size);

  const PlannedTask& planned_;
  const Spec& spec_ = *planned_.task.spec;
  const Gpu gpu_;
  const std::int64_t free_bytes_;
  std::string obstacle_;  ///< Why the first size that was passed over cannot be tuned.
  SizePicker picker_;
};

}  // namespace warptune
