#include "tuner/finals/leaderboard.hpp"

#include <algorithm>

namespace warptune {

bool Leaderboard::add(const Config& config, const Timing& timing) {
  constexpr std::ptrdiff_t max_entries = 256;
  if (!timing.valid()) return false;
  const auto place = std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.timing.median_us <= timing.median_us;
  });
  const std::ptrdiff_t rank = place - entries_.begin();
  if (rank < max_entries) entries_.insert(place, {config, timing});
  if (std::ssize(entries_) > max_entries) entries_.pop_back();
  return rank == 0;
}

bool Leaderboard::remove(const Config& config) {
  return 0 != std::erase_if(entries_, [&](const Entry& entry) { return entry.config == config; });
}

}  // namespace warptune
