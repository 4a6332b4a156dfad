#pragma once

// A backend is a GPU that candidates can be measured on.
//
// A GpuBackend is one GPU of this machine (local/), the GPU of another MPI rank (mpi/), or several identical
// GPUs that act as one (group/). Opening a Task on it gives a TaskEvaluator, which measures candidates for
// the search and answers the FinalsRequests of the finals. Only local/ does the work; the other two pass it
// on.
//
// A backend and its evaluator are used by one thread at a time. Their calls throw InputError for a fault of
// the spec, Error for a fault of the machine, and Interrupted. A candidate's own failure is a Result.

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/backend/caller_data.hpp"
#include "tuner/backend/evaluator.hpp"
#include "tuner/worker/protocol.hpp"

namespace warptune {

/// Returns whether the user has asked to stop. It may be called from any thread.
using InterruptCheck = std::function<bool()>;

/// Tells the user something. It may be called from any thread.
using Notice = std::function<void(const std::string&)>;

/// Thrown by a wait that ended early because the user asked to stop.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

/// Thrown when the GPU fails during the finals and an identical one can take over. The finals must start
/// again, because nothing has been verified on the new GPU and the two GPUs' times cannot be mixed.
class FinalsMoved : public Error {
 public:
  FinalsMoved() : Error("the finals have moved to another GPU") {}
};

/// How candidates are verified and timed.
struct MeasureSettings {
  CacheMode cache = CacheMode::Cold;
  Objective objective = Objective::Time;
  std::uint64_t seed = 0;  ///< The seed of the inputs and of the search.
  bool compare = true;     ///< Whether outputs are compared with the reference's.
  /// The longest that one run of a job may take. Without it, the limit follows from the times seen so far.
  std::optional<double> timeout_s;
  /// The time for the whole task. It shortens the timeout, so that a candidate that hangs cannot use it up.
  double budget_s = std::numeric_limits<double>::infinity();
  WantedDetails details;

  friend bool operator==(const MeasureSettings&, const MeasureSettings&) = default;
};

/// One kernel at one size, and how to measure it.
struct Task {
  std::shared_ptr<const Spec> spec;
  Problem problem;
  MeasureSettings settings;
  /// Null if the data comes from the spec's fills. Only a local backend can use the caller's.
  std::shared_ptr<const CallerData> data;

  bool has_caller_reference() const { return data != nullptr && data->has_reference; }
  bool has_caller_judge() const { return data != nullptr && data->judge; }
  bool can_check_other_sizes() const { return data == nullptr || data->has_other_sizes; }
};

/// One step of the finals. Groups and MPI pass it on without looking inside.
struct FinalsRequest {
  enum class Kind {
    Verify,  ///< Checks the outputs of each configuration on new inputs of `problem`, where all must be
             ///< legal.
    Time,    ///< Times verified configurations in turns, `rounds` times each.
    Energy,  ///< Measures the energy of verified configurations, which takes over a second each.
    Count    ///< Reads the hardware counters of verified configurations.
  };
  Kind kind = Kind::Verify;
  std::vector<Config> configs;
  Problem problem;
  int rounds = 0;
};

/// What a FinalsRequest found for one configuration.
struct FinalsAnswer {
  std::optional<Result> failure;  ///< If it is set, nothing else is.
  std::vector<double> times_us;
  double energy_j = 0;              ///< The energy of one job.
  std::optional<double> max_error;  ///< The largest error that verifying found.
  CounterReadings readings;
};

/// A GPU that holds the inputs and the expected outputs of one task. Destroying it frees that memory.
class TaskEvaluator : public Evaluator {
 public:
  /// Reports a time from elsewhere. Candidates that are far behind the best time get fewer samples.
  virtual void note_best(double time_us) = 0;

  /// Returns one answer per configuration, in order. No candidate of the search may be in flight.
  virtual std::vector<FinalsAnswer> answer(const FinalsRequest& request) = 0;

  /// Returns the caveats that the task has met so far, such as a throttled GPU or a tolerance that is too
  /// wide.
  virtual Caveats conditions() const = 0;

  /// Returns how long making new inputs and expected outputs takes, or zero if that is unknown.
  virtual double reference_s() const { return 0; }
};

struct BackendInfo {
  DeviceInfo device;
  std::string compiler;  ///< NVRTC's version.
  Calibration calibration;
};

/// A GPU with its compilers and its worker process. It has one evaluator at a time, and must outlive it.
class GpuBackend {
 public:
  virtual ~GpuBackend() = default;

  /// Waits until the GPU has started.
  virtual const BackendInfo& info() = 0;

  /// Waits only until the GPU's model is known.
  virtual Gpu gpu() { return info().device.gpu; }

  /// Has idle compilers build the task's reference and these candidates, which will probably be needed. It
  /// waits no longer than `gpu` does.
  virtual void compile_ahead(const Task& /*task*/, const std::vector<Config>& /*configs*/) {}

  /// Returns the GPU memory that is free for a task. No evaluator may be open.
  virtual std::int64_t free_bytes() = 0;

  /// Returns how long it has waited so far for other tuners to release the GPU. Budgets do not count that
  /// time.
  virtual double lock_wait_s() { return 0; }

  /// Makes the task's inputs and runs its reference.
  virtual std::unique_ptr<TaskEvaluator> open(const Task& task) = 0;
};

}  // namespace warptune
