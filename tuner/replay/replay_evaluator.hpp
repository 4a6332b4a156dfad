#pragma once

#include <deque>
#include <vector>

#include "tuner/replay/recorded_space.hpp"
#include "tuner/tuning/evaluator.hpp"

namespace warptune {

/// Answers from a recording, on a clock of its own that never sleeps. It acts out a machine with one GPU
/// and `compilers` compilers, on which each candidate takes as long as was recorded. Results come in the
/// order submitted.
class ReplayEvaluator final : public Evaluator {
 public:
  ReplayEvaluator(RecordedSpace recorded, std::size_t compilers);

  std::size_t capacity() const override { return compilers_ + 1; }
  void submit(const Config& config) override;
  std::vector<Result> collect(double wait_s) override;
  void cancel() override;
  double now_s() const override { return now_s_; }

  /// Moves the clock on, as when the caller was busy elsewhere.
  void advance_clock(double seconds) { now_s_ += seconds; }

 private:
  struct PendingResult {
    const Result* result;
    double compiled_s, measured_s;
  };

  RecordedSpace recorded_;
  std::size_t compilers_;
  std::deque<PendingResult> pending_;
  double now_s_ = 0;
};

}  // namespace warptune
