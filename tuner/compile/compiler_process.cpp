#include "tuner/compile/compiler_process.hpp"

#include <fmt/core.h>

#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

/// A helper that was killed from outside is started again, up to this many attempts in all.
constexpr int compiler_attempts = 4;

}  // namespace

CompilerProcess::CompilerProcess(std::filesystem::path scratch_dir, StopCondition should_stop)
    : scratch_dir_(std::move(scratch_dir)), should_stop_(std::move(should_stop)) {}

CompilerProcess::~CompilerProcess() {
  child_.reset();
  remove_scratch();
}

bool CompilerProcess::remove_scratch() const {
  std::error_code error;
  return !scratch_dir_.empty() && std::filesystem::remove_all(scratch_dir_, error) > 0 && !error;
}

void CompilerProcess::start() {
  constexpr double start_timeout_s = 120;
  for (int attempt = 1; child_ == nullptr; ++attempt) {
    auto child = std::make_unique<ChildProcess>(helper_program("warptune-compiler", "WARPTUNE_COMPILER"));
    const double deadline_s = steady_s() + start_timeout_s;
    std::string greeting;
    const Transfer transfer =
        child->channel().receive(greeting, [&] { return should_stop_() || steady_s() > deadline_s; });
    if (transfer == Transfer::Stopped) throw Error("the compiler did not start");
    if (transfer == Transfer::Closed) {
      const ChildExit ending = child->reap();
      if (ending.killed && attempt < compiler_attempts) continue;
      throw Error("the compiler ended as it started, with " + ending.description);
    }
    info_ = std::get<CompilerInfo>(decode<CompilerMessage>(greeting, "warptune-compiler"));
    if (!info_.error.empty()) throw Error(info_.error);
    child_ = std::move(child);
  }
}

const CompilerInfo& CompilerProcess::info() {
  start();
  return info_;
}

Compiled CompilerProcess::compile(const Program& program, double timeout_s) {
  // A helper can be stuck without using the processor, so the wall time is limited too, to this many
  // timeouts.
  constexpr double wall_allowance = 10;
  CompileRequest request{program, scratch_dir_, timeout_s};

  for (int attempt = 1;; ++attempt) {
    start();
    const double start_s = steady_s();
    const double cpu_deadline_s = child_->cpu_s() + timeout_s;
    const StopCondition timed_out = [&] {
      return should_stop_() || child_->cpu_s() > cpu_deadline_s ||
             steady_s() > start_s + wall_allowance * timeout_s;
    };
    std::string reply;
    Transfer transfer = child_->channel().send(encode<CompilerMessage>(request), timed_out);
    if (transfer == Transfer::Done) transfer = child_->channel().receive(reply, timed_out);
    if (transfer == Transfer::Done) return std::get<Compiled>(decode<CompilerMessage>(reply));

    const bool used_its_time = child_->cpu_s() > cpu_deadline_s;
    const ChildExit ending = std::exchange(child_, nullptr)->reap();
    // A precompiled header may be incomplete now, and a damaged one crashes NVRTC.
    const bool had_precompiled = remove_scratch();
    Compiled failure{.compile_ms = (steady_s() - start_s) * 1e3};
    if (transfer == Transfer::Stopped) {
      failure.log = fmt::format("the compiler did not finish within {:g} s (--compile-timeout)", timeout_s);
      failure.timed_out = !should_stop_();
      failure.inconclusive = !used_its_time;
      return failure;
    }
    if (had_precompiled) request.scratch_dir.clear();
    if ((ending.killed || had_precompiled) && attempt < compiler_attempts) continue;
    failure.log = "the compiler died, with " + ending.description;
    failure.inconclusive = true;
    return failure;
  }
}

}  // namespace warptune
