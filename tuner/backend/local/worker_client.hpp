#pragma once

#include "tuner/backend/local/worker_process.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune {

/// Sends requests to the worker process of one GPU. If that process is lost, a new one is brought into the
/// same state before the next request. One thread uses it at a time.
class WorkerClient {
 public:
  /// Opens and calibrates the device.
  WorkerClient(int ordinal, CompilePool& pool, InterruptCheck interrupted, Notice notice);

  const BackendInfo& info() const { return info_; }

  std::int64_t free_bytes();

  /// Frees the arrays of every workload. If that fails, it ends the process, which frees them too.
  void release_workloads() noexcept;

  /// Makes a workload's arrays, and returns the reference's wall time. Throws InputError if the reference
  /// fails.
  double prepare(WorkloadId workload, WorkloadPlan plan, double run_limit_s);

  /// Sends a request and returns its answer. It throws the same exceptions as WorkerProcess::call.
  template <class Message>
  typename Message::Answer call(const Message& message, double run_limit_s) {
    return retrying([&] {
      revive();
      return process_->call(message, run_limit_s);
    });
  }

  /// Waits for a compile. Throws Interrupted.
  const Compiled& await(const CompilePool::Future& compile) const;

 private:
  template <class Work>
  auto retrying(const Work& work) -> decltype(work()) {
    constexpr int attempts = 4;
    for (int attempt = 1;; ++attempt) {
      try {
        return work();
      } catch (const WorkerKilled&) {
        if (attempt == attempts) throw;
      }
    }
  }

  void revive();
  const DeviceInfo& own_device(const std::vector<DeviceInfo>& devices) const;
  void start();

  int ordinal_;
  CompilePool& pool_;
  InterruptCheck interrupted_;
  Notice notice_;
  std::unique_ptr<WorkerProcess> process_;
  bool ready_ = false;
  BackendInfo info_;
  std::map<WorkloadId, std::pair<request::Prepare, double>> prepared_;  ///< Each request with its timeout.
};

}  // namespace warptune
