#pragma once

#include "db/lookup/catalog_handle.hpp"
#include "tuner/launch/launch_context.hpp"

// The launch library, which warptune/launch.h describes. abi/launch.cpp is its C boundary.
//
// - A Dispatcher is what is behind a warptune_launcher.
// - It keeps a LaunchPlan per context, size and alignment. That is the configuration that lookup chose, with
//   its BoundJob.
// - It keeps a LaunchContext per CUDA context, which owns the loaded modules and the scratch arrays.
//
// A Dispatcher is for one thread at a time, and shares nothing with other dispatchers.

namespace warptune {

/// Launches the best configuration of one kernel. Failures are thrown.
class Dispatcher {
 public:
  /// Checks the question against the kernel's spec. The driver is loaded by the first launch.
  Dispatcher(DatabasePaths databases, LookupRequest question);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  /// Forgets the plans and takes the kernel's current version if the databases have changed. Returns whether
  /// they have. Loaded modules stay, because queued work and graphs may use them.
  bool refresh();

  void launch(unsigned parts, std::span<const std::int64_t> dimensions,
              std::span<const warptune_argument> arguments, CUstream stream);

  /// Returns the choice behind the latest launch, or null before the first launch.
  const Choice* latest_choice() const { return latest_ ? &latest_->choice() : nullptr; }

 private:
  void take_current_version();
  LaunchContext& current_context();
  const std::shared_ptr<LaunchPlan>& plan_for(const LaunchContext& context,
                                              std::span<const std::int64_t> dimensions,
                                              std::int64_t alignment);

  CatalogHandle catalog_;
  bool has_reloaded_ = false;  ///< Whether the catalog is newer than the version and some of the plans.
  LookupRequest question_;
  Spec spec_;
  std::optional<Driver> driver_;
  std::map<CUcontext, LaunchContext> contexts_;  ///< Declared before the plans, so that it outlives them.
  std::map<std::vector<std::int64_t>, std::shared_ptr<LaunchPlan>> plans_;
  std::vector<std::int64_t> key_;  ///< A key of `plans_`, reused so that a launch does not allocate.
  std::shared_ptr<LaunchPlan> latest_;
};

}  // namespace warptune
