#pragma once

#include "tuner/compile/pool.hpp"
#include "tuner/tuning/worker_process.hpp"

namespace warptune {

/// One GPU's worker. A process that was lost is replaced by one in the same state before the next request.
/// For one thread at a time.
class Worker {
 public:
  /// Opens and calibrates the device.
  Worker(int ordinal, CompilePool& pool, InterruptCheck interrupted, Notice notice);

  const StationInfo& info() const { return info_; }

  /// Forgets the workloads, and returns the memory that is then free.
  std::int64_t clear();

  /// Returns the reference's wall time. Throws InputError if the reference fails.
  double prepare(Slot slot, WorkloadPlan plan, double run_limit_s);

  /// Throws what WorkerProcess::call does.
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
  StationInfo info_;
  std::map<Slot, std::pair<request::Prepare, double>> prepared_;  ///< With the limit that each ran under.
};

}  // namespace warptune
