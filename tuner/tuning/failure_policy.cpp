#include "tuner/tuning/failure_policy.hpp"

#include <utility>

namespace warptune {

void FailurePolicy::add(Result result) {
  const bool passed = result.status == Status::Ok;
  const bool is_default = result.config == settings_.default_config;
  any_passed_ |= passed;
  if (is_default && !passed) default_failure_ = result;
  if (holding_ && !passed) {
    held_back_.push_back(std::move(result));
  } else {
    store(result);
  }
  if (any_passed_ && (is_default || default_failure_)) flush();
}

void FailurePolicy::flush() {
  holding_ = false;
  for (Result& failure : std::exchange(held_back_, {})) {
    failure.inconclusive |= default_failure_ && !any_passed_;
    store(failure);
  }
}

void FailurePolicy::store(Result& result) {
  // The same source, options and compiler have compiled before, so something else on the machine has changed.
  result.inconclusive |=
      result.status == Status::CompileFailed && settings_.compiled_before.contains(result.config);
  if (result.config == settings_.default_config && result.status != Status::Ok) default_failure_ = result;
  store_(result);
}

}  // namespace warptune
