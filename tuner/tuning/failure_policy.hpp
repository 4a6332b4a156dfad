#pragma once

#include <functional>
#include <set>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// Decides which results of a search are stored. A stored failure is not tried again and withdraws a stored
/// winner, so a failure is stored only if it is the candidate's own.
class FailurePolicy {
 public:
  struct Settings {
    Config default_config;
    std::set<Config> stored_finalists;
    bool user_set_timeout = false;
  };

  FailurePolicy(Settings settings, std::function<void(const Result&)> store)
      : settings_(std::move(settings)), store_(std::move(store)) {}

  /// Holds failures back until the default's result arrives. If the default fails too, the cause is probably
  /// common to all candidates, and they are never stored.
  void wait_for_default() { waiting_for_default_ = true; }

  /// Stores the result, holds it back or drops it. Throws InputError if it is the default's failure.
  void add(const Result& result);

  /// Stores the failures that are held back. It is called when a search ends without the default's result.
  void flush();

  /// Stores the result, unless it is a timeout that only shows that the user's timeout is too short.
  void store_unless_excused(const Result& result) const;

 private:
  Settings settings_;
  std::function<void(const Result&)> store_;
  bool waiting_for_default_ = false;
  std::vector<Result> held_back_;
};

}  // namespace warptune
