#include "reports/analysis/scaling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "db/base/units.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

// Returns the studies of the GPU that has the most sizes, which the finding describes. A real GPU is
// preferred.
std::vector<const Study*> longest_series(const std::vector<const Study*>& studies) {
  std::map<std::string, std::vector<const Study*>> by_gpu;
  for (const Study* study : studies) by_gpu[study->gpu_label].push_back(study);
  const auto worth = [](const auto& entry) {
    return std::pair(!is_simulated(entry.second[0]->run), entry.second.size());
  };
  return std::max_element(by_gpu.begin(), by_gpu.end(),
                          [&](const auto& a, const auto& b) { return worth(a) < worth(b); })
      ->second;
}

std::string scaling_finding(const Scaling& kernel) {
  const std::vector<const Study*> series = longest_series(kernel.studies);
  const auto score = [&](const Study* study) {
    return kernel.has_bandwidth ? *bandwidth_gbps(*study) : study->time_us(*study->best);
  };
  const auto at = [&](const Study* study) {
    return fmt::format("{} ({})",
                       kernel.has_bandwidth ? rate(score(study)) + " GB/s" : format_time(score(study)),
                       size_values(study->run.problem));
  };
  const std::string& gpu = series.front()->gpu_label;
  if (series.size() == 1) return fmt::format("Only one size was tuned on {}: {}.", gpu, at(series.front()));
  const auto [low, high] = std::minmax_element(
      series.begin(), series.end(), [&](const Study* a, const Study* b) { return score(a) < score(b); });
  return fmt::format("On {}, {} ranges from {} to {}.", gpu, kernel.has_bandwidth ? "bandwidth" : "the time",
                     at(*low), at(*high));
}

}  // namespace

std::optional<double> bandwidth_gbps(const Study& study) {
  if (!study.best) return std::nullopt;
  const double value = gbps(study.run.bytes, study.time_us(*study.best));
  return value > 0 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> share_of_ceiling(const Study& study) {
  const std::optional<Ceiling> ceiling = study.ceiling();
  return ceiling ? std::optional(ceiling->time_us / study.time_us(*study.best)) : std::nullopt;
}

std::vector<Scaling> scaling(std::span<const Study> studies) {
  std::map<std::tuple<std::string, CacheMode, Objective>, Scaling> groups;
  for (const Study& study : studies) {
    if (study.best)
      groups[{study.run.kernel, study.run.cache, study.run.objective}].studies.push_back(&study);
  }
  std::vector<Scaling> found;
  for (auto& [key, kernel] : groups) {
    kernel.has_bandwidth = std::all_of(kernel.studies.begin(), kernel.studies.end(),
                                       [](const Study* study) { return bandwidth_gbps(*study).has_value(); });
    kernel.finding = scaling_finding(kernel);
    found.push_back(std::move(kernel));
  }
  return found;
}

}  // namespace warptune::reports
