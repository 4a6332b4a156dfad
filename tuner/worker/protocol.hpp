#pragma once

#include "tuner/compile/messages.hpp"
#include "tuner/worker/device.hpp"

// The worker greets with a Devices or a Failure. It answers each request with any number of Heartbeats, then
// with the request's Answer or a Failure.

namespace warptune {

/// A configuration that is ready to run.
struct Candidate {
  Image image;
  Job job;
};

/// How one array is filled and compared, with its expressions worked out.
struct ArrayRules {
  Fill::Kind fill = Fill::Kind::Random;
  std::optional<Value> low, high;  ///< Random; `low` alone is a Constant.
  std::string fill_source;         ///< An Index fill's expression, or a File's path.
  double absolute = 0, relative = 0;
  std::string expected_file;
};

/// The data of one problem.
struct WorkloadPlan {
  std::vector<Buffer> buffers;
  std::vector<ArrayRules> rules;  ///< One for each buffer.
  Bindings scope;                 ///< For Index fills.
  std::uint64_t seed = 0;
  std::optional<Candidate> initializer;  ///< Its setup steps finish the inputs.
  std::optional<Candidate> reference;    ///< Its whole job gives the expected outputs.
  bool compare = true;
};

/// The worker holds the problem being tuned, and one other on which finalists are checked.
enum class Slot { Tuned, Check };

/// What the worker is doing, which decides how long it may stay silent.
enum class Phase { Waiting, Loading, Running };

struct Heartbeat {
  Phase phase = Phase::Loading;
  int runs = 1;  ///< Of a job, before the next sign of life.
};

struct Failure {
  enum class Kind {
    Input,    ///< The spec is at fault.
    Machine,  ///< Nothing can go on.
    Refused,  ///< The candidate could not be loaded or launched.
    Fault     ///< A kernel ruined the context, and the worker is ending.
  };
  Kind kind = Kind::Machine;
  std::string message;
};

struct Devices {
  std::vector<DeviceInfo> devices;
};

struct Calibration {
  double copy_gbps = 0;  ///< The driver's copy, read plus written. Zero on an emulated device.
  double floor_us = 0;   ///< What an empty kernel measures.
};

struct Measurement {
  std::string wrong;  ///< What was wrong with the output; empty if nothing.
  Timing timing;
  double occupancy = 0;
  double run_s = 0;  ///< Wall time of the verified run.
};

namespace request {

struct Open {
  using Answer = bool;
  int ordinal = 0;
};

/// Drops both workloads, and asks what memory that leaves for the next.
struct FreeBytes {
  using Answer = std::int64_t;
};

struct Equip {
  using Answer = Calibration;
  Image support;
};

/// The answer is the wall time of the reference.
struct Prepare {
  using Answer = double;
  Slot slot = Slot::Tuned;
  WorkloadPlan plan;
};

/// Verifies, and then times unless the output was wrong.
struct Measure {
  using Answer = Measurement;
  Candidate candidate;
  CacheMode cache = CacheMode::Cold;
  double best_us = 0;  ///< So far; zero if there is none.
};

struct Verify {
  using Answer = Measurement;
  Candidate candidate;
  Slot slot = Slot::Tuned;
};

/// Takes turns between the candidates. The answer has `rounds` samples for each.
struct Sample {
  using Answer = std::vector<std::vector<double>>;
  std::vector<Candidate> candidates;
  CacheMode cache = CacheMode::Cold;
  int rounds = 0;
};

/// The answer is joules for one job.
struct Energy {
  using Answer = double;
  Candidate candidate;
};

struct Conditions {
  using Answer = DeviceConditions;
  bool need_energy = false;  ///< Fail if there is no energy counter.
};

}  // namespace request

using Request =
    std::variant<request::Open, request::FreeBytes, request::Equip, request::Prepare, request::Measure,
                 request::Verify, request::Sample, request::Energy, request::Conditions>;

template <class Answer>
using Reply = std::variant<Heartbeat, Failure, Answer>;

}  // namespace warptune
