#pragma once

#include "tuner/tuning/leaderboard.hpp"
#include "tuner/tuning/race.hpp"
#include "tuner/tuning/station.hpp"

namespace warptune {

/// Candidates within this factor of the best time enter the finals.
inline constexpr double finals_reach = 1.03;

struct FinalsPlan {
  Task task;
  Gpu gpu;
  Leaderboard leaders;
  std::optional<Config> default_config;  ///< If it is legal.
  std::optional<Config> incumbent;       ///< If it is legal.
  RaceTime time;
  /// Gets those that turn out wrong, at this size or another.
  std::function<void(const Result&)> on_failure;
};

/// Verifies the leaders, the default and the incumbent again, here and at their check sizes, and races those
/// that pass. Throws InputError if the default does not pass.
RaceResult run_finals(Rig& rig, FinalsPlan plan);

/// About how long finals take however little time they are given, which matters for long jobs and for energy.
double shortest_finals_s(const Task& task, const Leaderboard& leaders, double default_us);

/// The message that stops a run whose default configuration failed.
InputError default_failed(const Result& result);

}  // namespace warptune
