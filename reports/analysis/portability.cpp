#include "reports/analysis/portability.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "db/model/timing_thresholds.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

std::vector<ConfigOnGpu> on_each_gpu(const std::vector<const Study*>& gpus, const Config& config) {
  std::vector<ConfigOnGpu> transfers;
  for (const Study* study : gpus) {
    ConfigOnGpu& transfer = transfers.emplace_back(ConfigOnGpu{study->candidates.find(config)});
    if (transfer.row && study->candidates[*transfer.row].timed()) {
      transfer.loss = study->time_us(*transfer.row) / study->time_us(*study->best) - 1;
    }
  }
  return transfers;
}

std::optional<double> worst_loss(const std::vector<ConfigOnGpu>& transfers) {
  std::optional<double> worst;
  for (const ConfigOnGpu& transfer : transfers) {
    if (!transfer.loss) return std::nullopt;
    worst = std::max(worst, transfer.loss);
  }
  return worst;
}

std::vector<ConfigOnGpu> best_compromise(const std::vector<const Study*>& gpus) {
  const Study& first = *gpus.front();
  std::vector<ConfigOnGpu> best;
  std::optional<double> best_loss;
  for (const std::size_t row : std::span(first.ranking).first(first.timed)) {
    // The remaining rows are slower still, so their loss on the first GPU alone rules them out.
    if (best_loss && first.time_us(row) / first.time_us(*first.best) - 1 >= *best_loss) break;
    std::vector<ConfigOnGpu> transfers = on_each_gpu(gpus, first.candidates.config(row));
    const std::optional<double> loss = worst_loss(transfers);
    if (loss && (!best_loss || *loss < *best_loss)) {
      best = std::move(transfers);
      best_loss = loss;
    }
  }
  return best;
}

std::string speed_finding(const std::vector<const Study*>& gpus) {
  const auto timing = [](const Study* study) { return study->candidates[*study->best].timing; };
  const auto [fastest, slowest] = std::minmax_element(
      gpus.begin(), gpus.end(),
      [&](const Study* a, const Study* b) { return timing(a).median_us < timing(b).median_us; });
  if (compare(timing(*fastest), timing(*slowest), timing_thresholds.tie_margin) != Verdict::Faster) {
    return "Each with its own winner, these GPUs are level.";
  }
  return fmt::format("Each with its own winner, {} is {} faster than {}.", (*fastest)->gpu_label,
                     margin(timing(*slowest).median_us / timing(*fastest).median_us), (*slowest)->gpu_label);
}

std::string worst_transfer(const Portability& group) {
  std::string text = "No GPU's winner was tried on another.";
  std::optional<double> worst;
  bool gaps = false;
  for (std::size_t from = 0; from < group.gpus.size(); ++from) {
    for (std::size_t to = 0; to < group.gpus.size(); ++to) {
      const ConfigOnGpu& transfer = group.matrix[from][to];
      gaps = gaps || !transfer.row;
      if (from == to || !transfer.row) continue;
      const std::string& source = group.gpus[from]->gpu_label;
      const std::string& target = group.gpus[to]->gpu_label;
      if (!transfer.loss) return fmt::format("The winner of {} fails on {}.", source, target);
      if (worst && *transfer.loss <= *worst) continue;
      worst = transfer.loss;
      text = fmt::format("Moved to {}, the winner of {} takes {} that GPU's own.", target, source,
                         longer_than(*worst));
    }
  }
  if (!worst || *worst > timing_thresholds.tie_margin) return text;
  return gaps ? "Where a winner was tried on another GPU, it loses nothing."
              : "No winner loses anything on another GPU.";
}

std::string loss_finding(const Portability& group) {
  const std::optional<double> loss = worst_loss(group.compromise);
  if (!loss) return worst_transfer(group) + " No configuration was timed on all of them.";
  if (*loss <= timing_thresholds.tie_margin)
    return worst_transfer(group) + " One configuration is as good as the winner on each.";
  return fmt::format("{} The best compromise loses at most {}.", worst_transfer(group), percent(*loss));
}

}  // namespace

std::vector<Portability> portability(std::span<const Study> studies) {
  std::map<std::tuple<std::string, Problem, CacheMode, Objective, Origin>, std::vector<const Study*>> groups;
  for (const Study& study : studies) {
    const Run& run = study.run;
    const Origin kind = is_simulated(run) ? run.origin : Origin::Measured;
    if (study.best) groups[{run.kernel, run.problem, run.cache, run.objective, kind}].push_back(&study);
  }
  std::vector<Portability> found;
  for (const auto& [key, gpus] : groups) {
    if (gpus.size() < 2) continue;
    Portability group{
        .gpus = gpus, .compromise = best_compromise(gpus), .speed_finding = speed_finding(gpus)};
    for (const Study* study : gpus)
      group.matrix.push_back(on_each_gpu(gpus, study->candidates.config(*study->best)));
    group.loss_finding = loss_finding(group);
    found.push_back(std::move(group));
  }
  return found;
}

}  // namespace warptune::reports
