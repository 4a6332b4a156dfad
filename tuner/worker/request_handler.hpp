#pragma once

#include <random>

#include "tuner/worker/device_timer.hpp"
#include "tuner/worker/workload.hpp"

namespace warptune {

/// Answers the tuner's requests on one device; protocol.hpp says what each means. Any `answer` may throw
/// DeviceError, InputError or Error.
class RequestHandler {
 public:
  RequestHandler(std::unique_ptr<Device> device, Gpu gpu, std::function<void(Heartbeat)> send_heartbeat);

  std::int64_t answer(const request::FreeBytes& request);
  bool answer(const request::ReleaseWorkloads& request);
  Calibration answer(const request::Calibrate& request);
  std::optional<std::string> answer(const request::Stage& request);
  bool answer(const request::Upload& request);
  PreparedWorkload answer(const request::Prepare& request);
  bool answer(const request::Reseed& request);
  Measurement answer(const request::Measure& request);
  Measurement answer(const request::Verify& request);
  std::vector<std::vector<double>> answer(const request::Sample& request);
  double answer(const request::Energy& request);
  CounterReadings answer(const request::Count& request);
  DeviceConditions answer(const request::Conditions& request);

  /// Waits for the queued work. Returns false if the device can no longer be used.
  bool device_is_usable() noexcept;

 private:
  Workload& workload(WorkloadId id);
  BoundJob load(WorkloadId id, const Candidate& candidate);
  Measurement verify(WorkloadId id, const Candidate& candidate, BoundJob& bound);
  PreparedWorkload compute_expected(Workload& arrays);
  /// Times jobs on the tuned workload in turns, each round on the next placement. Returns each job's samples.
  std::vector<std::vector<double>> time_in_turns(std::span<BoundJob> jobs, int rounds, CacheMode cache);

  std::unique_ptr<Device> device_;
  Gpu gpu_;
  std::function<void(Heartbeat)> send_heartbeat_;
  ModuleCache modules_;
  std::minstd_rand shuffler_;
  std::optional<WorkerKernels> kernels_;
  std::optional<DeviceTimer> timer_;
  std::array<DeviceMemory, 2> staging_;  ///< The caller's arrays for each workload.
  std::array<std::optional<Workload>, 2> workloads_;
  std::int64_t rounds_taken_ = 0;
};

}  // namespace warptune
