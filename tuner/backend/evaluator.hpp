#pragma once

#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// Turns configurations of one kernel and problem into results, several at a time. One thread uses it.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// Returns how many candidates must be in flight (submitted but not collected) to keep it busy.
  virtual std::size_t capacity() const = 0;

  /// Returns at once. Each configuration yields one result, unless it is cancelled.
  virtual void submit(const Config& config) = 0;

  /// Returns the results that are ready, in any order, and waits up to `wait_s` for the first. A candidate
  /// that fails gives a result. If the machine fails, it throws Error.
  virtual std::vector<Result> collect(double wait_s) = 0;

  /// Drops the candidates that are in flight.
  virtual void cancel() = 0;

  /// Returns the time on the clock that budgets are measured with. A replay has a simulated clock.
  virtual double now_s() const = 0;
};

}  // namespace warptune
