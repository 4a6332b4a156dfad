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
  std::error_code ignored;
  if (!scratch_dir_.empty()) std::filesystem::remove_all(scratch_dir_, ignored);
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

CompilerProcess::Outcome CompilerProcess::compile(const Program& program, double timeout_s) {
  // A helper can be stuck without using the processor, so the wall time is limited too, to this many
  // timeouts.
  constexpr double wall_allowance = 10;
  const std::string request = encode<CompilerMessage>(CompileRequest{program, scratch_dir_});
  for (int attempt = 1;; ++attempt) {
    start();
    const double start_s = steady_s();
    const double cpu_deadline_s = child_->cpu_s() + timeout_s;
    const StopCondition timed_out = [&] {
      return should_stop_() || child_->cpu_s() > cpu_deadline_s ||
             steady_s() > start_s + wall_allowance * timeout_s;
    };
    std::string reply;
    Transfer transfer = child_->channel().send(request, timed_out);
    if (transfer == Transfer::Done) transfer = child_->channel().receive(reply, timed_out);
    if (transfer == Transfer::Done) return {std::get<Compiled>(decode<CompilerMessage>(reply)), true};

    const ChildExit ending = std::exchange(child_, nullptr)->reap();
    if (transfer == Transfer::Closed && ending.killed && attempt < compiler_attempts) continue;
    const std::string why =
        transfer == Transfer::Closed
            ? "the compiler died, with " + ending.description
            : fmt::format("the compiler did not finish within {:g} s (--compile-timeout)", timeout_s);
    return {{std::nullopt, why, (steady_s() - start_s) * 1e3}, false};
  }
}

}  // namespace warptune
