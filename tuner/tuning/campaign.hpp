#pragma once

#include <exception>

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// Assignments that share one budget.
struct Campaign {
  std::vector<Assignment> assignments;
  std::optional<double> budget_s;
  double start_s = 0;  ///< On the clock of steady_s: the budget includes starting up.
  /// Leave out what an earlier campaign with at least this budget has tuned, with this code and toolchain.
  bool skip_tuned = false;
};

struct CampaignOutcome {
  std::vector<TuneOutcome> tuned;  ///< One for each station and assignment that was reached.
  std::exception_ptr failure;      ///< What ended the first station that failed.
  bool interrupted = false;
};

/// Runs the whole campaign on each station, all at once. One station's failure leaves the others running.
/// `hooks` are called from one thread for each station.
CampaignOutcome run_campaign(const Campaign& campaign, std::span<const std::unique_ptr<Station>> stations,
                             const DatabasePaths& databases, const TuneHooks& hooks);

}  // namespace warptune
