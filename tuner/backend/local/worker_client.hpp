#pragma once

#include <atomic>
#include <limits>

#include "tuner/backend/local/worker_process.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune {

class ReferenceFailed : public InputError {
 public:
  using InputError::InputError;
};

/// Sends requests to the worker process of one GPU. If that process is lost, a new one is brought into the
/// same state before the next request. One thread uses it at a time, except where a method says otherwise.
class WorkerClient {
 public:
  using GpuCallback = std::function<void(const Gpu&)>;

  /// Opens and calibrates the device. Before that, it calls `on_gpu` as soon as code can be compiled for it.
  WorkerClient(int ordinal, CompilePool& pool, InterruptCheck interrupted, Notice notice,
               GpuCallback on_gpu = nullptr);

  const BackendInfo& info() const { return info_; }

  std::int64_t free_bytes();

  // Any thread may call these three.
  void note(const std::string& text) const { notice_(text); }
  double lock_wait_s() const { return lock_wait_s_; }
  /// From the time `at_s` on, by steady_s, a request that is under way ends the process and throws
  /// Interrupted.
  void abandon_requests_at(double at_s) { abandon_at_s_ = at_s; }

  /// Frees the arrays of every workload. If that fails, it ends the process, which frees them too.
  void release_workloads() noexcept;

  /// Makes a workload's arrays and expected outputs. Throws InputError if the reference fails.
  PreparedWorkload prepare(WorkloadId workload, WorkloadPlan plan, Staging staging, double run_limit_s);

  /// Gives the tuned workload other inputs. Throws InputError if the reference fails on them.
  void reseed(std::uint64_t seed);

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
  /// What it takes to give a new process a workload again.
  struct Preparation {
    request::Prepare request;
    Staging staging;
    double run_limit_s = 0;
  };

  PreparedWorkload send(const Preparation& preparation);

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
  GpuCallback on_gpu_;
  std::unique_ptr<WorkerProcess> process_;
  bool ready_ = false;
  std::atomic<double> lock_wait_s_ = 0;
  std::atomic<double> abandon_at_s_ = std::numeric_limits<double>::infinity();
  BackendInfo info_;
  std::map<WorkloadId, Preparation> prepared_;
};

}  // namespace warptune
