#include "tuner/tuning/tune.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/load/load.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/backend/group/gpu_group.hpp"
#include "tuner/backend/local/local_backend.hpp"
#include "tuner/backend/mpi/backend_server.hpp"
#include "tuner/backend/mpi/remote_backend.hpp"
#include "tuner/finals/profiles.hpp"
#include "tuner/process/child_process.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/tuning/recorded_calls.hpp"

namespace warptune {

namespace {

using Backends = std::vector<std::unique_ptr<GpuBackend>>;

constexpr double default_budget_s = 60;

/// A range takes as much of a shared budget as this many single sizes.
constexpr double default_range_weight = 8;

std::optional<std::string_view> obstacle_to_ranges(const PlannedTask& planned) {
  if (!planned.pins.empty()) return "with --where, because its rule answers lookups that have no pins";
  if (planned.task.settings.objective != Objective::Time) return "for energy, because its losses are times";
  if (!planned.task.can_check_other_sizes())
    return "on arrays of one size; give a function that makes them for any size";
  return std::nullopt;
}

void make_range(PlannedTask& planned, const SizeRange& range) {
  if (const auto obstacle = obstacle_to_ranges(planned))
    throw InputError(fmt::format("the range {} cannot be tuned {}", to_text(range), *obstacle));
  planned.range = range;
  planned.weight =
      (planned.from_spec ? planned.task.spec->range_weight : std::nullopt).value_or(default_range_weight);
}

/// `recorded` has the calls of all kernels. If it is not empty, the sizes come from there.
void add_tasks(const TuneOptions& options, const std::shared_ptr<const Spec>& spec, TunePlan& plan,
               std::span<const RecordedCalls> recorded = {}) {
  require_runnable(*spec);
  PlannedTask planned{.task = {spec, {}, options.settings, options.data},
                      .pins = checked_pins(*spec, options.pins),
                      .strategy = options.strategy.value_or(spec->strategy.empty() ? "auto" : spec->strategy),
                      .max_evals = options.max_evals ? options.max_evals : spec->max_evals,
                      .reuse = {!options.fresh, !options.settings.timeout_s, !options.compile_timeout_s},
                      .from_spec = options.sizes.empty() && recorded.empty(),
                      .contenders = options.only,
                      .only_contenders = !options.only.empty()};
  planned.may_shrink = planned.from_spec && spec->location == "built-in";
  planned.may_converge =
      planned.strategy == "auto" && !options.budget_s && !spec->budget_s && !planned.max_evals;
  check_strategy(planned.strategy);
  planned.reuse.wrong_outputs = !planned.task.has_caller_reference();
  if (spec->reference.kind == Reference::Kind::None && !planned.task.has_caller_reference())
    planned.task.settings.compare = false;

  std::vector<PlannedTask> tasks;
  for (const RecordedCalls& each : recorded) {
    if (each.kernel != spec->name) continue;
    tasks.emplace_back(planned).task.problem = parse_problem(each.size, *spec);
    tasks.back().calls = {each.calls};
  }
  std::vector<SizeRange> sizes = planned.from_spec ? spec->sizes : std::vector<SizeRange>{};
  // The spec's single sizes can still be tuned in ways that its ranges cannot.
  const auto is_range = [](const SizeRange& size) { return !size.is_one_size(); };
  if (obstacle_to_ranges(planned) && !std::ranges::all_of(sizes, is_range)) std::erase_if(sizes, is_range);
  for (const std::string& size : options.sizes) sizes.push_back(parse_size_range(size, *spec));
  for (const SizeRange& range : sizes) {
    tasks.emplace_back(planned).task.problem = range.high;
    if (!range.is_one_size()) make_range(tasks.back(), range);
  }
  if (tasks.empty())
    throw InputError(fmt::format("{} has no calls of {}", options.recorded_calls, spec->name));
  std::ranges::move(tasks, std::back_inserter(plan.tasks));
  if (!plan.budget_s) plan.budget_s = spec->budget_s;
}

/// Adds to `errors` those of kernels that cannot be loaded, unless that leaves no kernel. Then it throws the
/// first.
TunePlan make_plan(const TuneOptions& options, const Notice& note, double start_s,
                   std::vector<std::exception_ptr>& errors) {
  std::vector<RecordedCalls> recorded;
  if (!options.recorded_calls.empty()) {
    if (!options.sizes.empty()) throw InputError("give either --workload or --size");
    recorded = read_call_log(options.recorded_calls);
  }
  const bool all_built_in = options.kernels.empty() && options.spec == nullptr && recorded.empty();
  TunePlan plan{{},           options.budget_s, start_s, all_built_in && !options.fresh,
                options.goal, options.counters};
  std::vector<std::string> names = all_built_in ? builtin_names() : options.kernels;
  std::map<std::string, RecordedCalls> recorded_kernels;  // Those that the user did not name.
  for (const RecordedCalls& each : options.kernels.empty() ? recorded : std::vector<RecordedCalls>{}) {
    const auto [first, is_new] = recorded_kernels.emplace(each.kernel, each);
    if (is_new) names.push_back(each.kernel);
    if (!each.spec_file.empty()) first->second = each;
  }
  if (options.spec != nullptr) {
    note_guesses(*options.spec, note);
    add_tasks(options, options.spec, plan);
  }
  std::map<std::string, std::shared_ptr<const Spec>> by_name;
  for (const std::string& name : names) {
    std::shared_ptr<const Spec> spec;
    try {
      spec = std::make_shared<const Spec>(
          recorded_kernels.contains(name)
              ? spec_of_calls(recorded_kernels.at(name), database_paths(options.database))
              : load_spec(name, [&](std::string_view text) { note(std::string(text)); }));
      note_guesses(*spec, note);
      add_tasks(options, spec, plan, recorded);
    } catch (const InputError& error) {
      if (names.size() > 1 && !all_built_in) note(fmt::format("{} is left out: {}", name, error.what()));
      errors.push_back(std::current_exception());
      continue;
    }
    const auto& [first, is_new] = by_name.emplace(spec->name, spec);
    if (!is_new && fingerprint(*first->second) != fingerprint(*spec)) {
      throw InputError(
          fmt::format("{} and {} are both called '{}', so one's winner would replace the other's; give each "
                      "its own \"name\"",
                      first->second->location, spec->location, spec->name));
    }
  }
  if (plan.tasks.empty()) std::rethrow_exception(errors.at(0));
  const auto ends_by_itself = [](const PlannedTask& task) {
    return task.strategy == "exhaustive" || task.max_evals;
  };
  if (!plan.budget_s && !std::ranges::all_of(plan.tasks, ends_by_itself)) plan.budget_s = default_budget_s;
  return plan;
}

int device_ordinal(const TuneOptions& options, const RankPlacement& placement) {
  const int* ordinal = std::get_if<int>(&options.device);
  return ordinal != nullptr ? *ordinal : device_for(placement);
}

/// Starts this process's GPUs, and adds those of the other ranks after them.
Backends start_backends(const TuneOptions& options, const TuneHooks& hooks, CompilePool& pool,
                        Cluster* cluster) {
  Backends backends;
  if (cluster == nullptr && std::holds_alternative<AllDevices>(options.device)) {
    for (const DeviceInfo& device : list_devices())
      backends.push_back(make_local_backend(device.ordinal, pool, hooks.interrupted, hooks.on_note));
    return backends;
  }
  if (cluster != nullptr) backends = remote_backends(*cluster, hooks.interrupted);
  backends.insert(backends.begin(),
                  make_local_backend(device_ordinal(options, {}), pool, hooks.interrupted, hooks.on_note));
  return backends;
}

/// Calls `work` with a backend, and the task of `options.spec` at its first size.
auto on_first_task(const TuneOptions& options, const TuneHooks& hooks, const auto& work) {
  // There are only the worker's kernels, the reference and a few configurations to compile.
  CompilePool pool(std::min(usable_processors(), 4));
  const auto backend =
      make_local_backend(device_ordinal(options, {}), pool, hooks.interrupted, hooks.on_note);
  TunePlan plan;
  add_tasks(options, options.spec, plan);
  return work(*backend, plan.tasks.front().task);
}

}  // namespace

TuneHooks without_repeated_notes(TuneHooks hooks) {
  struct Seen {
    std::mutex mutex;
    std::set<std::string> texts;
  };
  hooks.on_note = [note = std::move(hooks.on_note),
                   seen = std::make_shared<Seen>()](const std::string& text) {
    const std::lock_guard lock(seen->mutex);
    if (seen->texts.insert(text).second) note(text);
  };
  return hooks;
}

std::optional<TuneResult> tune(const TuneOptions& options, TuneHooks hooks) {
  const double start_s = steady_s();
  hooks = without_repeated_notes(std::move(hooks));
  const std::unique_ptr<Cluster> cluster = options.use_mpi ? join_cluster() : nullptr;
  const RankPlacement placement = cluster != nullptr ? cluster->placement() : RankPlacement{};
  CompilePool pool(options.compile_jobs.value_or(
                       CompilePool::default_jobs(processors_for(placement, usable_processors()))),
                   options.compile_timeout_s.value_or(CompilePool::default_limit_s));
  if (placement.rank != 0) {
    const auto own_backend = [&](const InterruptCheck& stop) {
      return make_local_backend(device_ordinal(options, placement), pool, stop, hooks.on_note);
    };
    serve_backend(*cluster, own_backend, hooks.interrupted);
    return std::nullopt;
  }
  // The driver starts while the specs are read.
  Backends backends = start_backends(options, hooks, pool, cluster.get());
  std::vector<std::exception_ptr> load_errors;
  const TunePlan plan = make_plan(options, hooks.on_note, start_s, load_errors);

  std::atomic<bool> lost_a_gpu = false;
  const Notice on_loss = [&](const std::string& text) {
    lost_a_gpu = true;
    hooks.on_note(text);
  };
  const Backends models =
      group_by_model(std::move(backends), {cluster != nullptr ? "rank" : "device", hooks.on_note, on_loss});
  TuneHooks plan_hooks = hooks;
  plan_hooks.on_progress = [&](Progress progress) {
    progress.several_gpus = models.size() > 1;
    hooks.on_progress(progress);
  };
  TuneResult result = run_plan(plan, models, database_paths(options.database), plan_hooks);
  if (lost_a_gpu && result.errors.empty())
    result.errors.push_back(std::make_exception_ptr(Error("not every GPU could be used")));
  result.errors.insert(result.errors.begin(), load_errors.begin(), load_errors.end());
  return result;
}

std::optional<Result> verify(const TuneOptions& options, const Config& config, const TuneHooks& hooks) {
  return on_first_task(options, hooks, [&](GpuBackend& backend, const Task& task) {
    return backend.open(task)->answer({FinalsRequest::Kind::Verify, {config}, task.problem}).front().failure;
  });
}

std::vector<Profile> profile(const TuneOptions& options, const std::vector<Config>& configs,
                             const TuneHooks& hooks) {
  return on_first_task(options, hooks, [&](GpuBackend& backend, const Task& task) {
    return take_profiles(backend, task, configs, hooks.on_note);
  });
}

}  // namespace warptune
