#pragma once

#include <deque>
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
  double answer(const request::Prepare& request);
  Measurement answer(const request::Measure& request);
  Measurement answer(const request::Verify& request);
  std::vector<std::vector<double>> answer(const request::Sample& request);
  double answer(const request::Energy& request);
  DeviceConditions answer(const request::Conditions& request);

  /// Waits for the queued work. Returns false if the device can no longer be used.
  bool device_is_usable() noexcept;

 private:
  Workload& workload(WorkloadId id);
  BoundJob load(WorkloadId id, const Candidate& candidate);
  Measurement verify(WorkloadId id, const Candidate& candidate, BoundJob& bound);
  /// Returns the tuned workload and, if it is small and memory allows, its copies.
  std::vector<Workload*> timing_workloads();

  std::unique_ptr<Device> device_;
  Gpu gpu_;
  std::function<void(Heartbeat)> send_heartbeat_;
  ModuleCache modules_;
  std::minstd_rand shuffler_;
  std::optional<WorkerKernels> kernels_;
  std::optional<DeviceTimer> timer_;
  std::array<std::optional<Workload>, 2> workloads_;
  std::deque<Workload> copies_;  ///< Copies of the tuned workload at other addresses.
  std::size_t rounds_taken_ = 0;
};

}  // namespace warptune
