#include "tuner/replay/replay_evaluator.hpp"

#include <algorithm>

namespace warptune {

namespace {

/// Converts a recorded duration to seconds and limits it. The search loop polls until a duration has passed,
/// so an absurd one in a file would make it run forever.
double plausible_s(double recorded_ms) {
  constexpr double longest_s = 3600;
  return recorded_ms > 0 ? std::min(recorded_ms / 1e3, longest_s) : 0;
}

}  // namespace

ReplayEvaluator::ReplayEvaluator(RecordedSpace recorded, std::size_t compilers)
    : recorded_(std::move(recorded)), compilers_(std::max<std::size_t>(compilers, 1)) {}

void ReplayEvaluator::submit(const Config& config) {
  const Result& result = recorded_.result(config);
  // Compilers take candidates in turn.
  const double compiler_free_s =
      pending_.size() < compilers_ ? 0 : pending_[pending_.size() - compilers_].compiled_s;
  const double gpu_free_s = pending_.empty() ? 0 : pending_.back().measured_s;
  const double compiled_s = std::max(now_s_, compiler_free_s) + plausible_s(result.compile_ms);
  pending_.push_back(
      {&result, compiled_s, std::max(compiled_s, gpu_free_s) + plausible_s(result.measure_ms)});
}

std::vector<Result> ReplayEvaluator::collect(double wait_s) {
  const double deadline_s = now_s_ + std::max(wait_s, 0.0);
  now_s_ = pending_.empty() ? deadline_s : std::clamp(pending_.front().measured_s, now_s_, deadline_s);
  std::vector<Result> results;
  for (; !pending_.empty() && pending_.front().measured_s <= now_s_; pending_.pop_front()) {
    Result& result = results.emplace_back(*pending_.front().result);
    result.cost_s = plausible_s(result.compile_ms) + plausible_s(result.measure_ms);
  }
  return results;
}

void ReplayEvaluator::cancel() { pending_.clear(); }

}  // namespace warptune
