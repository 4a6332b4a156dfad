#pragma once

#include "tuner/backend/backend.hpp"
#include "tuner/process/child_process.hpp"

namespace warptune {

/// Thrown when a request fails because of the candidate that it runs.
class CandidateFailure : public Error {
 public:
  CandidateFailure(Status status, const std::string& message, bool inconclusive = false)
      : Error(message), status_(status), inconclusive_(inconclusive) {}
  Status status() const { return status_; }
  bool inconclusive() const { return inconclusive_; }  ///< See Result::inconclusive.

 private:
  Status status_;
  bool inconclusive_;
};

/// Thrown when the worker was killed from outside. The request is worth repeating.
class WorkerKilled : public Error {
 public:
  WorkerKilled() : Error("the GPU worker keeps being killed; is the machine out of memory?") {}
};

/// One process of the worker program, which is $WARPTUNE_WORKER or else the installed one. One thread uses it
/// at a time.
class WorkerProcess {
 public:
  /// Starts the process without waiting for it. While another tuner keeps the GPU, `on_lock_wait` is called
  /// often, with the seconds since its last call.
  explicit WorkerProcess(
      InterruptCheck interrupted, std::function<void(double)> on_lock_wait = [](double) {});

  /// Returns the GPUs that the process sees. It must be called before `call`. Throws Error if there is no
  /// driver or no GPU.
  const std::vector<DeviceInfo>& devices();

  /// Sends a request and returns its answer. One run of a job may take `run_limit_s`. Throws
  /// CandidateFailure, WorkerKilled, InputError, Error or Interrupted.
  template <class Message>
  typename Message::Answer call(const Message& message, double run_limit_s) {
    return await<typename Message::Answer>(encode_as<WorkerRequest>(message), run_limit_s);
  }

  /// Returns false once the process has crashed, was killed or has a ruined CUDA context.
  bool alive() const { return child_ != nullptr; }

 private:
  template <class Answer>
  Answer await(const std::string& request, double run_limit_s) {
    if (!request.empty()) send(request);
    for (Heartbeat beat;;) {
      auto reply =
          decode<WorkerReply<Answer>>(receive(beat.phase, beat.runs * run_limit_s), "warptune-worker");
      if (const auto* failure = std::get_if<WorkerFailure>(&reply)) raise(*failure);
      if (auto* answer = std::get_if<Answer>(&reply)) return std::move(*answer);
      beat = std::get<Heartbeat>(reply);
    }
  }

  void send(const std::string& request);
  std::string receive(WorkerPhase phase, double run_limit_s);
  void expect_done(Transfer transfer, double limit_s);
  [[noreturn]] void raise(const WorkerFailure& failure);

  InterruptCheck interrupted_;
  std::function<void(double)> on_lock_wait_;
  std::unique_ptr<ChildProcess> child_;
  std::vector<DeviceInfo> devices_;
};

}  // namespace warptune
