#pragma once

#include "db/lookup/catalog.hpp"
#include "tuner/launch/context.hpp"

namespace warptune {

/// Launches one kernel, keeping a plan for each context, size and alignment that it has met. It is what
/// warptune/launch.h describes, with exceptions.
class Dispatcher {
 public:
  /// Checks the question against the kernel's spec. The driver is loaded by the first launch.
  Dispatcher(std::unique_ptr<Catalog> catalog, LookupRequest question);

  void launch(unsigned parts, std::span<const std::int64_t> dimensions,
              std::span<const warptune_argument> arguments, CUstream stream);

  /// Null before the first launch.
  const Choice* latest_choice() const { return latest_ ? &latest_->choice() : nullptr; }

 private:
  LaunchContext& current_context();
  const std::shared_ptr<LaunchPlan>& plan_for(const LaunchContext& context,
                                              std::span<const std::int64_t> dimensions,
                                              std::int64_t alignment);

  std::unique_ptr<Catalog> catalog_;
  LookupRequest question_;
  Spec spec_;
  std::optional<Driver> driver_;
  std::map<CUcontext, LaunchContext> contexts_;
  std::map<std::vector<std::int64_t>, std::shared_ptr<LaunchPlan>> plans_;
  std::vector<std::int64_t> key_;  ///< Kept for its memory.
  std::shared_ptr<LaunchPlan> latest_;
};

}  // namespace warptune
