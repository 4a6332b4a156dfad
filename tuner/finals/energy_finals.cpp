#include "tuner/finals/energy_finals.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "db/model/timing_thresholds.hpp"

namespace warptune {

namespace {

struct EnergyEntry {
  Finalist finalist;
  double spread_j = 0;  ///< The difference between its two measurements.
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

bool uses_clearly_less(const EnergyEntry& a, const EnergyEntry& b) {
  return b.finalist.energy_j - a.finalist.energy_j >
         std::max(timing_thresholds.energy_tie_margin * a.finalist.energy_j, a.spread_j + b.spread_j);
}

}  // namespace

std::vector<Finalist> rank_by_energy(const std::function<double(const Config&)>& measure_j,
                                     const std::vector<Finalist>& by_time,
                                     const std::optional<Config>& incumbent) {
  std::vector<EnergyEntry> list = energy_shortlist(by_time, incumbent);

  // The list is measured forwards and then backwards, so that the warming of the chip cancels out.
  for (EnergyEntry& entry : list) entry.finalist.energy_j = measure_j(entry.finalist.config);
  for (EnergyEntry& entry : std::views::reverse(list)) {
    const double again_j = measure_j(entry.finalist.config);
    entry.spread_j = std::abs(again_j - entry.finalist.energy_j);
    entry.finalist.energy_j = (again_j + entry.finalist.energy_j) / 2;
  }
  std::stable_sort(list.begin(), list.end(), [](const EnergyEntry& a, const EnergyEntry& b) {
    return a.finalist.energy_j < b.finalist.energy_j;
  });
  const auto stored = std::find_if(
      list.begin(), list.end(), [&](const EnergyEntry& entry) { return entry.finalist.config == incumbent; });
  if (stored != list.end() && !uses_clearly_less(list[0], *stored))
    std::rotate(list.begin(), stored, stored + 1);

  std::vector<Finalist> ranked;
  for (const EnergyEntry& entry : list) {
    ranked.push_back(entry.finalist);
    ranked.back().tie = ranked.size() > 1 && !uses_clearly_less(list[0], entry);
  }
  return ranked;
}

}  // namespace warptune
