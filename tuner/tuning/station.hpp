#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "tuner/tuning/evaluator.hpp"
#include "tuner/worker/protocol.hpp"

namespace warptune {

/// Whether the user has asked to stop. It may be called from any thread.
using InterruptCheck = std::function<bool()>;

/// Tells the user something. It may be called from any thread.
using Notice = std::function<void(const std::string&)>;

/// Thrown by a wait that was cut short for that reason.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

/// Thrown by a Rig whose GPU failed in the finals, when an identical one can take over. Nothing has been
/// verified on that one, and its times are not to be mixed with the first one's.
class FinalsMoved : public Error {
 public:
  FinalsMoved() : Error("the finals have moved to another GPU") {}
};

/// One kernel at one size, and how to measure it.
struct Task {
  std::shared_ptr<const Spec> spec;
  Problem problem;
  CacheMode cache = CacheMode::Cold;
  Objective objective = Objective::Time;
  std::uint64_t seed = 0;
  bool compare = true;              ///< Whether outputs are compared with the reference.
  std::optional<double> timeout_s;  ///< For one run of a job. Absent: it follows from the times seen.
};

struct Samples {
  std::vector<std::vector<double>> times_us;  ///< For each configuration; empty for one that failed.
  std::vector<Result> failures;
};

/// A GPU set up for a task. The calls beyond Evaluator's are for the finals, with nothing in flight.
class Rig : public Evaluator {
 public:
  /// A time from elsewhere that candidates are held against when deciding how long to sample them.
  virtual void note_best(double time_us) = 0;

  /// Runs each configuration once on `problem`, where all are legal, and returns those that failed.
  virtual std::vector<Result> verify(const std::vector<Config>& configs, const Problem& problem) = 0;

  /// Times verified configurations in turns.
  virtual Samples sample(const std::vector<Config>& configs, int rounds) = 0;

  /// Joules for one job of a verified configuration. It takes over a second.
  virtual double energy_j(const Config& config) = 0;

  /// Whether the GPU was seen throttled or in other use, at any time up to now.
  virtual Caveats conditions() = 0;
};

struct StationInfo {
  DeviceInfo device;
  std::string compiler;
  Calibration calibration;
};

/// A GPU with its compilers and its worker. It serves one thread and one Rig at a time, and outlives the Rig.
/// Calls throw InputError for a fault of the spec, Error for one of the machine, and Interrupted.
class Station {
 public:
  virtual ~Station() = default;

  virtual const StationInfo& info() = 0;

  /// The memory that is free for the next task.
  virtual std::int64_t free_bytes() = 0;

  /// Makes the inputs and runs the reference.
  virtual std::unique_ptr<Rig> open(const Task& task) = 0;
};

}  // namespace warptune
