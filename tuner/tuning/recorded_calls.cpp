#include "tuner/tuning/recorded_calls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/lookup/catalog.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/load/load.hpp"

namespace warptune {
namespace {

/// A size gets at least this much of the budget, or else none.
constexpr double min_task_s = 2;

/// A database that the tuning is about to create is not missing.
Catalog catalog_of(DatabasePaths databases) {
  databases.named = false;
  return Catalog(open_for_reading(databases));
}

double element_count(const Problem& size) {
  double count = 1;
  for (const auto& dimension : size.dimensions) count *= static_cast<double>(dimension.second);
  return count;
}

/// Estimates one call's time from the size where the answer was measured, or else from its arrays' bytes.
double estimated_us(const Choice& choice, const Calibration& calibration) {
  constexpr double launch_us = 2;
  if (choice.source) {
    const double measured_us = choice.source->kernel_time_us.value_or(choice.source->timing.median_us);
    const double work_ratio = element_count(choice.problem) / element_count(choice.source->run.problem);
    return std::max(measured_us * work_ratio, std::min(measured_us, launch_us));
  }
  double bytes = 0;
  for (const Buffer& buffer : choice.job.buffers) bytes += static_cast<double>(buffer.bytes());
  constexpr double usual_gbps = 1000;
  return launch_us + bytes / 1e3 / (calibration.copy_gbps > 0 ? calibration.copy_gbps : usual_gbps);
}

}  // namespace

Spec spec_of_calls(const RecordedCalls& calls, const DatabasePaths& databases) {
  if (!calls.spec_file.empty()) {
    Spec spec = load_spec(calls.spec_file);
    if (spec.name == calls.kernel) return spec;
    throw InputError(fmt::format("calls were recorded for '{}', but {} is now the spec of '{}'", calls.kernel,
                                 calls.spec_file, spec.name));
  }
  Catalog catalog = catalog_of(databases);
  const auto version = catalog.versions().find(calls.kernel, "");
  if (!version) throw InputError(fmt::format("{} has only imported results; name its spec", calls.kernel));
  return catalog.versions().with_sources(*version);
}

std::vector<PlannedTask> busiest_tasks(std::vector<PlannedTask> tasks, const BackendInfo& backend,
                                       const DatabasePaths& databases, std::optional<double> budget_s,
                                       const Notice& note) {
  Catalog catalog = catalog_of(databases);
  std::map<const Spec*, std::shared_ptr<const KernelVersion>> versions;
  double total_us = 0;
  for (PlannedTask& planned : tasks) {
    const auto& [spec, size, settings, data] = planned.task;
    auto& version = versions[spec.get()];
    if (!version) version = std::make_shared<const KernelVersion>(*spec, fingerprint(*spec));
    Choice choice;
    try {
      choice = catalog.choose({.kernel = spec->name,
                               .version = version,
                               .size = to_text(size),
                               .device = backend.device.gpu,
                               .pins = planned.pins,
                               .cache = settings.cache});
      planned.calls->config = planned.entrants.emplace_back(choice.config);
    } catch (const NoAnswer&) {  // NOLINT(bugprone-empty-catch): the search may still find a configuration.
    }
    planned.weight = planned.calls->count * estimated_us(choice, backend.calibration);
    total_us += planned.weight;
  }
  std::ranges::stable_sort(tasks, std::greater{}, &PlannedTask::weight);
  const std::size_t all = tasks.size();
  if (budget_s)
    tasks.resize(static_cast<std::size_t>(std::clamp(*budget_s / min_task_s, 1.0, static_cast<double>(all))));
  double share = 0;
  for (PlannedTask& planned : tasks) {
    planned.weight /= total_us;
    share += planned.weight;
    if (budget_s) planned.weight = std::max(planned.weight, min_task_s / *budget_s);
  }
  if (tasks.size() < all) {
    note(fmt::format(
        "the budget has room for {} of the {} recorded sizes, which take about {:.0f}% of the time",
        tasks.size(), all, 100 * share));
  }
  return tasks;
}

CallTimes call_times(std::span<const TaskOutcome> outcomes) {
  const auto own_us = [](const Finalist& each) {
    return each.kernel_time_us.value_or(each.timing.median_us);
  };
  CallTimes sum;
  for (const TaskOutcome& outcome : outcomes) {
    const Finalist* winner = winner_of(outcome);
    if (!outcome.calls || winner == nullptr) continue;
    const auto before = std::ranges::find(outcome.finalists, outcome.calls->config, &Finalist::config);
    if (before == outcome.finalists.end()) continue;
    sum.calls += outcome.calls->count;
    sum.before_us += outcome.calls->count * own_us(*before);
    sum.after_us += outcome.calls->count * own_us(*winner);
  }
  return sum;
}

}  // namespace warptune
