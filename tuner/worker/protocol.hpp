#pragma once

#include "tuner/compile/compile_protocol.hpp"
#include "tuner/worker/default_tolerance.hpp"
#include "tuner/worker/device.hpp"

// The worker is the program that runs candidates on one GPU. It is a process of its own, because a fault
// ruins a CUDA context for the life of its process, and because a running kernel cannot be cancelled.
//
// This header has the messages between the tuner and the worker. The worker first sends a DeviceList or a
// WorkerFailure. It answers each request with any number of Heartbeats, and then with the request's Answer or
// a WorkerFailure.
//
// Inside the worker, which has one thread:
// - `serve` reads requests, takes the GpuLock, and passes them to the RequestHandler.
// - A Workload is the arrays of one problem on the Device. It fills the inputs and verifies the outputs, on
//   the GPU and with the WorkerKernels. Each output has an ExpectedOutput, which knows its tolerance.
// - A BoundJob is a candidate's launches on those arrays, and the DeviceTimer times it.

namespace warptune {

/// A configuration that is ready to run.
struct Candidate {
  Image image;
  Job job;
};

/// How one array is filled and compared, with its expressions evaluated.
struct ArrayRules {
  Fill::Kind fill = Fill::Kind::Random;
  std::optional<Value> low, high;             ///< The range of a Random fill. A Constant fill has only `low`.
  std::string fill_source;                    ///< An Index fill's expression, or a File fill's path.
  double mean = 0, deviation = 1;             ///< The distribution of a Normal fill.
  std::optional<ElementTolerance> tolerance;  ///< Absent if the spec gives none.
  bool allow_nan = false;
  std::string expected_file;
  /// Where the caller's contents and expected contents start in the workload's staging memory. They replace
  /// the fill and the reference.
  std::optional<std::int64_t> staged_contents, staged_expected;
  std::optional<std::int64_t>
      compared_count;  ///< The leading elements that are compared, if those are not all.

  bool expected_is_given() const { return staged_expected || !expected_file.empty(); }
};

/// Everything that the worker needs to make the data of one problem.
struct WorkloadPlan {
  std::vector<Buffer> buffers;
  std::vector<ArrayRules> rules;  ///< One entry per buffer.
  Bindings scope;                 ///< The names that Index fills can use.
  std::uint64_t seed = 0;
  std::optional<Candidate> initializer;  ///< A job whose setup launches finish the inputs.
  std::optional<Candidate> reference;    ///< A job that computes the expected outputs.
  bool compare = true;
  bool returns_outputs = false;  ///< Whether each Measurement has `outputs`.
  /// For each buffer that has fields, by its position, one entry per field.
  std::map<std::size_t, std::vector<ArrayRules>> field_rules;
};

/// The worker keeps two workloads: the problem being tuned, and another size at which finalists are checked.
enum class WorkloadId { Tuned, Check };

/// What the worker is doing, which decides the timeout for its next message. While it is Waiting, another
/// tuner has the GPU's lock.
enum class WorkerPhase { Waiting, Loading, Running };

struct Heartbeat {
  WorkerPhase phase = WorkerPhase::Loading;
  int runs = 1;  ///< The maximum number of runs of a job before the next message.
};

struct WorkerFailure {
  enum class Kind {
    Input,        ///< The spec is at fault.
    Machine,      ///< The machine is at fault, and tuning cannot go on.
    Refused,      ///< The candidate could not be loaded or launched.
    OutOfMemory,  ///< The GPU has too little free memory at the moment.
    Fault         ///< A kernel ruined the context, so the worker must be replaced.
  };
  Kind kind = Kind::Machine;
  std::string message;
};

struct DeviceList {
  std::vector<DeviceInfo> devices;
};

struct Calibration {
  double copy_gbps = 0;  ///< The bandwidth of the driver's copy, read plus written. Zero if unknown.
  double floor_us = 0;   ///< The measured time of an empty kernel.
  /// The part of every sample that the launch and the events add to the kernel's own time, if it is known.
  std::optional<double> overhead_us;
  std::optional<double> f32_tflops, f64_tflops;  ///< The rates of fused multiply-adds, if they are known.
};

/// A wrong kernel that verification would let pass.
struct CheckWeakness {
  enum class Kind { ZerosPass, NoOpPasses };
  Kind kind = Kind::ZerosPass;
  /// The output whose tolerance is too wide. Absent if zeros, or no change, is the right answer for all
  /// outputs.
  std::optional<std::string> array;
};

struct PreparedWorkload {
  double reference_s = 0;  ///< The wall time of making the inputs and the expected outputs.
  std::vector<CheckWeakness> weaknesses;
  /// The in-place arrays that pass with their initial contents, which are not zeros.
  std::vector<std::string> already_right;
  std::vector<std::string> changed;  ///< The compared arrays that do not pass unless they are written.
};

struct Measurement {
  std::string wrong;  ///< What was wrong with the output. It is empty if the output was right.
  Timing timing;
  double occupancy = 0;
  double run_s = 0;                 ///< The wall time of the verified run.
  std::optional<double> max_error;  ///< Absent if no output was compared.
  ResultDetails details;
  std::map<std::string, std::string> outputs;  ///< The bytes of the written arrays after the verified run.
};

/// Which ResultDetails to measure.
struct WantedDetails {
  int samples = 0;      ///< Each candidate gets exactly this many samples, unless it is zero.
  bool energy = false;  ///< Whether to measure each candidate's energy, and the GPU's state afterwards.

  friend bool operator==(const WantedDetails&, const WantedDetails&) = default;
};

struct CounterReadings {
  Counters counters;
  std::string obstacle;  ///< Why this machine gives no counters, and what to do. Empty if it gives them.
};

namespace request {

/// Creates the device's context. It must be the first request.
struct Open {
  using Answer = bool;
  int ordinal = 0;
};

/// Loads the worker's own kernels and calibrates the timer. It must come before the first Prepare.
struct Calibrate {
  using Answer = Calibration;
  Image worker_kernels;  ///< The image of worker_kernels_program().
};

/// Asks how much of the device's memory is free. It changes nothing.
struct FreeBytes {
  using Answer = std::int64_t;
};

/// Frees the arrays of both workloads.
struct ReleaseWorkloads {
  using Answer = bool;
};

/// Frees a workload, and allocates the staging memory that receives the caller's arrays before the next
/// Prepare. The answer is that of Device::share.
struct Stage {
  using Answer = std::optional<std::string>;
  WorkloadId workload = WorkloadId::Tuned;
  std::int64_t bytes = 0;
};

/// Writes to a workload's staging memory, for a caller that cannot open it.
struct Upload {
  using Answer = bool;
  WorkloadId workload = WorkloadId::Tuned;
  std::int64_t offset = 0;
  std::string bytes;
};

/// Replaces a workload: makes its inputs and its expected outputs.
struct Prepare {
  using Answer = PreparedWorkload;
  WorkloadId workload = WorkloadId::Tuned;
  WorkloadPlan plan;
};

/// Gives the tuned workload other random inputs, if it can have any, and computes its expected outputs again.
struct Reseed {
  using Answer = bool;
  std::uint64_t seed = 0;
};

/// Verifies a candidate on the tuned workload, and times it if its output was right.
struct Measure {
  using Answer = Measurement;
  Candidate candidate;
  CacheMode cache = CacheMode::Cold;
  double best_us = 0;  ///< The best median so far, or zero if there is none.
  WantedDetails details;
};

/// Runs a candidate once, and checks its output.
struct Verify {
  using Answer = Measurement;
  Candidate candidate;
  WorkloadId workload = WorkloadId::Tuned;
};

/// Times candidates in turns. The answer has `rounds` samples per candidate, in microseconds.
struct Sample {
  using Answer = std::vector<std::vector<double>>;
  std::vector<Candidate> candidates;
  CacheMode cache = CacheMode::Cold;
  int rounds = 0;
};

/// Measures a candidate's energy. The answer is in joules per job.
struct Energy {
  using Answer = double;
  Candidate candidate;
};

/// Reads the hardware counters of a candidate's job on the tuned workload.
struct Count {
  using Answer = CounterReadings;
  Candidate candidate;
  CacheMode cache = CacheMode::Cold;
};

/// Asks what disturbs measurements at the moment. It changes nothing.
struct Conditions {
  using Answer = DeviceConditions;
  bool need_energy = false;         ///< Whether to fail if the device has no energy counter.
  bool caller_has_context = false;  ///< Whether the tuner's own process has a context, which is idle.
};

}  // namespace request

using WorkerRequest =
    std::variant<request::Open, request::Calibrate, request::FreeBytes, request::ReleaseWorkloads,
                 request::Stage, request::Upload, request::Prepare, request::Reseed, request::Measure,
                 request::Verify, request::Sample, request::Energy, request::Count, request::Conditions>;

template <class Answer>
using WorkerReply = std::variant<Heartbeat, WorkerFailure, Answer>;

}  // namespace warptune
