#pragma once

#include "db/lookup/catalog_handle.hpp"
#include "tuner/launch/launch_context.hpp"

// The launch library, which warptune/launch.h describes. abi/launch.cpp is its C boundary.
//
// - A Dispatcher is what is behind a warptune_launcher.
// - It keeps a LaunchPlan per context, size and alignment. That is the configuration that lookup chose, with
//   its BoundJob.
// - It keeps a LaunchContext per CUDA context, which owns the loaded modules and the scratch arrays.
// - For each launch, a ContextScope (devices.hpp) enters the GPU of the stream and the arrays.
//
// A Dispatcher is for one thread at a time, and shares nothing with other dispatchers.

namespace warptune {

/// Launches the best configuration of one kernel. Failures are thrown.
class Dispatcher {
 public:
  /// Checks the question against the kernel's spec. `question.kernel` may be a spec, as launch.h describes.
  /// The driver is loaded by the first launch.
  Dispatcher(DatabasePaths databases, LookupRequest question);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  /// Forgets the plans and takes the kernel's current version if the databases have changed. Returns whether
  /// they have. Loaded modules stay, because queued work and graphs may use them.
  bool refresh();

  /// Sets the GPU of later launches. Without one, each launch finds it from its stream and arrays.
  void set_device(std::optional<int> device) { device_ = device; }

  /// Completes a spec that has computed names. Throws InputError for any other.
  void set_rule(warptune_rule rule, void* context);

  /// Looks a size up, without compiling or launching.
  void choose(std::span<const std::int64_t> dimensions);

  void launch(unsigned parts, std::span<const std::int64_t> dimensions,
              std::span<const warptune_argument> arguments, CUstream stream);

  /// Returns the choice behind the latest `launch` or `choose`, or null before the first.
  const Choice* latest_choice() const { return latest_ ? &latest_->choice() : nullptr; }

 private:
  void take_current_version();
  void take_callers_spec();
  Devices& devices();
  LaunchContext& context_of(ContextScope& scope);
  const std::shared_ptr<LaunchPlan>& plan_for(const LaunchContext& context,
                                              std::span<const std::int64_t> dimensions,
                                              std::int64_t alignment);

  CatalogHandle catalog_;
  bool has_reloaded_ = false;  ///< Whether the catalog is newer than the version and some of the plans.
  LookupRequest question_;
  Spec spec_;
  bool has_callers_spec_ = false;  ///< Whether the version is the caller's, and not one of the catalog.
  std::string spec_file_;          ///< The absolute path of the caller's spec, if that is a file.
  const std::shared_ptr<const CallLog> log_ = CallLog::from_environment();
  std::optional<Devices> devices_;
  std::optional<int> device_;
  std::map<CUcontext, LaunchContext> contexts_;  ///< Declared before the plans, so that it outlives them.
  std::map<std::vector<std::int64_t>, std::shared_ptr<LaunchPlan>> plans_;
  std::vector<std::int64_t> key_;  ///< A key of `plans_`, reused so that a launch does not allocate.
  std::shared_ptr<LaunchPlan> latest_;
};

}  // namespace warptune
