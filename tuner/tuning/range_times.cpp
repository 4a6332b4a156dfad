#include "tuner/tuning/range_times.hpp"

#include <algorithm>
#include <set>

#include "db/base/transformed.hpp"
#include "db/model/timing_thresholds.hpp"
#include "db/spec/legality.hpp"
#include "tuner/history/priors.hpp"

namespace warptune {

void RangeTimes::add(const Run& run, const std::vector<Finalist>& finalists, bool held_out) {
  constexpr std::size_t leaders_per_size = 3;
  std::erase_if(sizes_, [&](const Size& size) { return size.run.problem == run.problem; });
  if (finalists.empty()) return;
  Size& size = sizes_.emplace_back(Size{run, held_out, finalists});
  const double best_us = finalists.front().timing.median_us;
  // A database of an earlier version of the spec may know values that this one no longer lists.
  for (const RankedConfig& each : store_.ranking(run.id)) {
    if (has_listed_values(spec_, each.config))
      size.losses.emplace(each.config, std::clamp(each.timing.median_us / best_us - 1, 0.0, total_loss));
  }
  for (const Finalist& each :
       std::span(finalists).first(held_out ? 0 : std::min(finalists.size(), leaders_per_size))) {
    if (each.timing.median_us <= best_us * timing_thresholds.finals_reach) add_leaders({each.config});
  }
}

void RangeTimes::stop_holding_out() {
  for (const Size& size : std::vector(sizes_)) add(size.run, size.finalists, false);
}

void RangeTimes::add_leaders(const std::vector<Config>& configs) {
  for (const Config& config : configs) {
    if (std::ranges::count(leaders_, config) == 0) leaders_.push_back(config);
  }
}

std::optional<double> RangeTimes::loss_at(const Size& size, const Config& config) const {
  if (!is_legal(spec_, size.run.gpu, size.run.problem, config)) return std::nullopt;
  const auto found = size.losses.find(config);
  return found != size.losses.end() ? found->second : total_loss;
}

std::vector<Problem> RangeTimes::sizes_within(double loss, const Config& config) const {
  std::vector<Problem> problems;
  for (const Size& size : sizes_) {
    const auto found = size.losses.find(config);
    if (!size.held_out && found != size.losses.end() && found->second <= loss)
      problems.push_back(size.run.problem);
  }
  return problems;
}

std::vector<Config> RangeTimes::best_on_average() const {
  constexpr std::size_t max_configs = 100;
  std::map<Config, double> speed_sums;
  for (const Size& size : sizes_) {
    if (size.held_out) continue;
    for (const auto& [config, loss] : size.losses) speed_sums[config] += 1 / (1 + loss);
  }
  std::vector<Config> configs = transformed(speed_sums, [](const auto& entry) { return entry.first; });
  std::ranges::stable_sort(configs, std::greater{},
                           [&](const Config& config) { return speed_sums.at(config); });
  configs.resize(std::min(configs.size(), max_configs));
  return configs;
}

std::vector<Config> RangeTimes::eligible() const {
  std::set<Config> wrong;
  for (const Run& run : store_.runs(spec_.name)) {
    const auto size =
        std::ranges::find_if(sizes_, [&](const Size& each) { return same_setting(each.run, run); });
    if (size == sizes_.end()) continue;
    store_.for_each_result(run.id, [&](const Result& result) {
      const bool is_wrong = result.status == Status::WrongOutput || result.status == Status::Crashed;
      if (is_wrong && result.at_fault() && !size->losses.contains(result.config)) wrong.insert(result.config);
    });
  }
  std::vector<Config> configs = leaders_;
  for (Config& config : best_on_average()) {
    if (std::ranges::count(leaders_, config) == 0) configs.push_back(std::move(config));
  }
  std::erase_if(configs, [&](const Config& config) { return wrong.contains(config); });
  return configs;
}

std::vector<SizeLosses> RangeTimes::table(std::span<const Config> configs) const {
  std::vector<SizeLosses> rows = transformed(sizes_, [&](const Size& size) {
    return SizeLosses{size.run.problem, size.held_out,
                      transformed(configs, [&](const Config& config) { return loss_at(size, config); })};
  });
  std::ranges::sort(rows, std::less{}, &SizeLosses::size);
  return rows;
}

}  // namespace warptune
