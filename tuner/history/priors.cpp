#include "tuner/history/priors.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace warptune {

namespace {

using Times = std::map<Config, std::optional<double>>;

/// Returns a first guess, from 0 to 1, at how well another run's ranking carries over. The strategy corrects
/// it as results come in.
double relevance(const Run& other, const Run& run) {
  const bool is_real = other.origin == Origin::Measured || other.origin == Origin::Imported;
  if (is_real == (run.origin == Origin::Emulated) || other.origin == Origin::Replayed) return 0;
  double weight = 1;
  if (other.gpu != run.gpu) weight *= other.gpu.arch == run.gpu.arch ? 0.85 : 0.5;
  if (other.fingerprint != run.fingerprint) weight *= 0.8;
  if (other.cache != run.cache) weight *= 0.7;
  Problem relabelled = other.problem;
  relabelled.labels = run.problem.labels;
  if (relabelled != other.problem) weight *= 0.4;
  const double apart = distance(relabelled, run.problem);
  return weight * (std::isfinite(apart) ? 1 / (1 + apart / 3) : 0.3);
}

Times read_times(const Store& store, std::span<const Run> runs) {
  // Reading more rows would cost more time than they save in the search.
  constexpr std::size_t max_rows = 4000;
  Times rows;
  double best_us = std::numeric_limits<double>::infinity();
  for (const Run& run : runs) {
    store.for_each_result(run.id, [&](const Result& result) {
      if (result.inconclusive) return;
      const std::optional<double> time_us = time_of(result);
      const bool leads = time_us && *time_us < best_us * 1.02;
      if (time_us) best_us = std::min(best_us, *time_us);
      if (rows.size() >= (leads ? 2 : 1) * max_rows && !rows.contains(result.config)) return;
      rows[result.config] = time_us;
    });
    for (const Finalist& finalist : store.finalists(run.id)) {
      if (finalist.timing.valid()) rows[finalist.config] = finalist.timing.median_us;
    }
  }
  return rows;
}

/// Converts results to the spec's parameters. A new parameter gets its default. Among results that differ
/// only in a removed parameter, the best one counts.
Times with_parameters_of(const Spec& spec, const Times& times) {
  Times fitted;
  for (const auto& [stored, time_us] : times) {
    Config config;
    for (const Parameter& parameter : spec.parameters) {
      const Value* value = stored.find(parameter.name);
      config.set(parameter.name, value != nullptr ? *value : parameter.default_value);
    }
    std::optional<double>& best_us = fitted[std::move(config)];
    if (time_us && (!best_us || time_us < best_us)) best_us = time_us;
  }
  return fitted;
}

}  // namespace

bool same_setting(const Run& a, const Run& b) {
  return a.gpu == b.gpu && a.fingerprint == b.fingerprint && a.problem == b.problem && a.cache == b.cache &&
         a.origin == b.origin;
}

std::optional<Config> best_of_priors(std::span<const Prior> priors, const Space& space) {
  if (priors.empty()) return std::nullopt;
  const std::pair<Config, std::optional<double>>* best = nullptr;
  for (const auto& each : priors.front().results) {
    if (each.second && (best == nullptr || each.second < best->second) && space.locate(each.first))
      best = &each;
  }
  return best != nullptr ? std::optional(best->first) : std::nullopt;
}

void PriorSources::add(const Store& store, const Run& earlier) {
  const auto [first, last] = sources_by_size_.equal_range(earlier.problem);
  const auto alike = std::find_if(first, last, [&](const auto& entry) {
    const Source& source = sources_[entry.second];
    return source.store == &store && same_setting(source.runs[0], earlier);
  });
  if (alike != last) {
    sources_[alike->second].runs.push_back(earlier);
  } else if (const double weight = relevance(earlier, run_); weight > 0) {
    sources_by_size_.emplace(earlier.problem, sources_.size());
    sources_.push_back({&store, {earlier}, weight});
  }
}

std::vector<Prior> PriorSources::read(const Spec& spec) {
  constexpr std::size_t max_priors = 6;
  std::ranges::stable_sort(sources_, std::greater{}, &Source::relevance);
  std::vector<Prior> priors;
  for (const Source& source : std::span(sources_).first(std::min(sources_.size(), max_priors))) {
    const Times times = with_parameters_of(spec, read_times(*source.store, source.runs));
    priors.push_back({{times.begin(), times.end()}, source.relevance});
  }
  return priors;
}

}  // namespace warptune
