#include "tuner/tuning/failure_policy.hpp"

#include <utility>

#include "tuner/finals/finals.hpp"

namespace warptune {

void FailurePolicy::add(const Result& result) {
  const bool is_default = result.config == settings_.default_config;
  if (waiting_for_default_ && !is_default && result.status != Status::Ok) return held_back_.push_back(result);
  store_unless_excused(result);
  if (!is_default) return;
  if (result.status != Status::Ok) throw default_failed(result);
  flush();
}

void FailurePolicy::flush() {
  waiting_for_default_ = false;
  for (const Result& failure : std::exchange(held_back_, {})) store_unless_excused(failure);
}

void FailurePolicy::store_unless_excused(const Result& result) const {
  const bool excused =
      result.status == Status::TimedOut && settings_.user_set_timeout &&
      (result.config == settings_.default_config || settings_.stored_finalists.contains(result.config));
  if (!excused) store_(result);
}

}  // namespace warptune
