#include "tuner/tuning/energy_finals.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

namespace warptune {

namespace {

struct EnergyEntry {
  Finalist finalist;
  double spread_j = 0;  ///< Between its two measurements.
};

/// Each measurement takes over a second, so a few are taken evenly from fastest to slowest.
std::vector<EnergyEntry> energy_shortlist(const std::vector<Finalist>& by_time,
                                          const std::optional<Config>& incumbent) {
  constexpr std::size_t wanted = 6;
  std::set<std::size_t> spread;
  for (std::size_t i = 0; i < wanted && !by_time.empty(); ++i)
    spread.insert(i * (by_time.size() - 1) / (wanted - 1));
  std::vector<EnergyEntry> list;
  for (std::size_t i = 0; i < by_time.size(); ++i) {
    if (spread.contains(i) || by_time[i].is_default || by_time[i].config == incumbent)
      list.push_back({by_time[i]});
  }
  return list;
}

bool clearly_leaner(const EnergyEntry& a, const EnergyEntry& b) {
  constexpr double margin = 0.02;
  return b.finalist.energy_j - a.finalist.energy_j >
         std::max(margin * a.finalist.energy_j, a.spread_j + b.spread_j);
}

}  // namespace

std::vector<Finalist> rank_by_energy(Rig& rig, const std::vector<Finalist>& by_time,
                                     const std::optional<Config>& incumbent) {
  std::vector<EnergyEntry> list = energy_shortlist(by_time, incumbent);
  // There and back again, so that the warming of the chip cancels out.
  for (EnergyEntry& entry : list) entry.finalist.energy_j = rig.energy_j(entry.finalist.config);
  for (EnergyEntry& entry : std::views::reverse(list)) {
    const double again_j = rig.energy_j(entry.finalist.config);
    entry.spread_j = std::abs(again_j - entry.finalist.energy_j);
    entry.finalist.energy_j = (again_j + entry.finalist.energy_j) / 2;
  }
  std::stable_sort(list.begin(), list.end(), [](const EnergyEntry& a, const EnergyEntry& b) {
    return a.finalist.energy_j < b.finalist.energy_j;
  });
  const auto stored = std::find_if(
      list.begin(), list.end(), [&](const EnergyEntry& entry) { return entry.finalist.config == incumbent; });
  if (stored != list.end() && !clearly_leaner(list[0], *stored))
    std::rotate(list.begin(), stored, stored + 1);

  std::vector<Finalist> ranked;
  for (const EnergyEntry& entry : list) {
    ranked.push_back(entry.finalist);
    ranked.back().tie = ranked.size() > 1 && !clearly_leaner(list[0], entry);
  }
  return ranked;
}

}  // namespace warptune
