#pragma once

#include <functional>
#include <set>

#include "db/model/records.hpp"

namespace warptune {

/// Decides which failures of a run are the candidates' own. Such a failure is not tried again, and withdraws
/// a stored winner. The backend has already marked the failures whose cause it knows to be the machine's as
/// inconclusive. This class marks those that only the rest of the run or its history shows to be so.
class FailurePolicy {
 public:
  struct Settings {
    Config default_config;
    std::set<Config> compiled_before;  ///< Stored finalists that the same compiler has compiled.
  };

  FailurePolicy(Settings settings, std::function<void(const Result&)> store)
      : settings_(std::move(settings)), store_(std::move(store)) {}

  /// Holds failures back until the default passes. If it fails, they are held until any candidate passes.
  void wait_for_default() { holding_ = true; }

  /// Stores a result of the search, or holds it back.
  void add(Result result);

  /// Stores the failures that are held back, when the search has ended. If the default failed and nothing
  /// passed, the cause is probably common to all candidates, so they are stored as inconclusive.
  void flush();

  /// Stores a result at once, after marking it if it is inconclusive.
  void store(Result& result);

  /// Returns the latest failure of the default configuration, if it has had one.
  const std::optional<Result>& default_failure() const { return default_failure_; }

 private:
  Settings settings_;
  std::function<void(const Result&)> store_;
  bool holding_ = false;
  bool any_passed_ = false;
  std::optional<Result> default_failure_;
  std::vector<Result> held_back_;
};

}  // namespace warptune
