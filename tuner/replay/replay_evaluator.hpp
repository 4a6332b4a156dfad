#pragma once

#include <deque>
#include <vector>

#include "tuner/backend/evaluator.hpp"
#include "tuner/replay/recorded_space.hpp"

namespace warptune {

/// Evaluates candidates by looking them up in a recording. It simulates a machine with one GPU and
/// `compilers` compilers, on which each candidate takes as long as was recorded. Its clock is simulated too,
/// so it never sleeps. Results arrive in the order of submission.
class ReplayEvaluator final : public Evaluator {
 public:
  ReplayEvaluator(RecordedSpace recorded, std::size_t compilers);

  std::size_t capacity() const override { return compilers_ + 1; }
  void submit(const Config& config) override;
  std::vector<Result> collect(double wait_s) override;
  void cancel() override;
  double now_s() const override { return now_s_; }

  /// Advances the simulated clock, to account for time that the caller spent elsewhere.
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
