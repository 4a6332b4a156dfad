#include "tuner/backend/local/worker_process.hpp"

#include <fmt/core.h>

#include <limits>

#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

/// The timeout of the worker's work on the host: starting the driver, loading code and reading input files.
constexpr double loading_limit_s = 600;

}  // namespace

WorkerProcess::WorkerProcess(InterruptCheck interrupted, std::function<void(double)> on_lock_wait)
    : interrupted_(std::move(interrupted)),
      on_lock_wait_(std::move(on_lock_wait)),
      child_(std::make_unique<ChildProcess>(helper_program("warptune-worker", "WARPTUNE_WORKER"))) {}

const std::vector<DeviceInfo>& WorkerProcess::devices() {
  try {
    if (devices_.empty()) devices_ = await<DeviceList>("", 0).devices;
  } catch (const CandidateFailure& failure) {
    throw Error(fmt::format("the GPU worker did not start: {}", failure.what()));
  }
  return devices_;
}

void WorkerProcess::send(const std::string& request) {
  const double deadline_s = steady_s() + loading_limit_s;
  expect_done(child_->channel().send(request, [&] { return interrupted_() || steady_s() > deadline_s; }),
              loading_limit_s);
}

std::string WorkerProcess::receive(WorkerPhase phase, double run_limit_s) {
  // Waiting for another tuner has no timeout, because that tuner's own timeouts end it.
  double limit_s = std::numeric_limits<double>::infinity();
  if (phase != WorkerPhase::Waiting) limit_s = phase == WorkerPhase::Running ? run_limit_s : loading_limit_s;
  const double start_s = steady_s();
  std::string reply;
  double waited_s = 0;
  const auto note_wait = [&] {
    const double before_s = std::exchange(waited_s, steady_s() - start_s);
    if (phase == WorkerPhase::Waiting) on_lock_wait_(waited_s - before_s);
  };
  const StopCondition overdue = [&] {
    note_wait();
    return interrupted_() || waited_s > limit_s;
  };
  expect_done(interrupted_() ? Transfer::Stopped : child_->channel().receive(reply, overdue), limit_s);
  note_wait();
  return reply;
}

void WorkerProcess::expect_done(Transfer transfer, double limit_s) {
  if (transfer == Transfer::Done) return;
  // A running kernel cannot be cancelled, except with its process.
  const ChildExit ending = std::exchange(child_, nullptr)->reap();
  if (interrupted_()) throw Interrupted();
  if (transfer == Transfer::Stopped) {
    throw CandidateFailure(Status::TimedOut,
                           fmt::format("it was still running after {:.3g} s (--timeout)", limit_s));
  }
  if (ending.killed) throw WorkerKilled();
  throw CandidateFailure(Status::Crashed, "the worker ended with " + ending.description);
}

void WorkerProcess::raise(const WorkerFailure& failure) {
  switch (failure.kind) {
    case WorkerFailure::Kind::Input:
      throw InputError(failure.message);
    case WorkerFailure::Kind::Refused:
      throw CandidateFailure(Status::CannotLaunch, failure.message);
    case WorkerFailure::Kind::OutOfMemory:
      throw CandidateFailure(Status::CannotLaunch, failure.message, true);
    case WorkerFailure::Kind::Fault:
      child_.reset();
      throw CandidateFailure(Status::Crashed, failure.message);
    case WorkerFailure::Kind::Machine:
      break;
  }
  throw Error(failure.message);
}

}  // namespace warptune
