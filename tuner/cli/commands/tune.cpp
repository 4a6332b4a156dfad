#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "db/base/words.hpp"
#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/load/load.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/compile_options.hpp"
#include "tuner/cli/interrupt.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/tune_summary.hpp"
#include "tuner/cluster/remote_station.hpp"
#include "tuner/cluster/station_server.hpp"
#include "tuner/process/child.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/tuning/blueprint.hpp"
#include "tuner/tuning/campaign.hpp"
#include "tuner/tuning/crew.hpp"
#include "tuner/tuning/devices.hpp"
#include "tuner/tuning/live_station.hpp"

namespace warptune {

namespace {

constexpr double default_budget_s = 60;

template <class Enum>
Enum chosen(const Arguments& arguments, std::string_view option, Enum fallback) {
  try {
    return parse_name<Enum>(arguments.text(option, name_of(fallback)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", option, error.what()));
  }
}

std::string strategy_for(const Arguments& arguments, const Spec& spec) {
  std::string name = arguments.text("--strategy", spec.strategy.empty() ? "auto" : spec.strategy);
  const std::vector<std::string> known = strategy_names();
  if (std::find(known.begin(), known.end(), name) != known.end()) return name;
  throw InputError(
      fmt::format("'{}' is not a strategy ({}){}", name, joined(known), suggestion(name, known)));
}

std::vector<Assignment> assignments_for(const Arguments& arguments, const std::shared_ptr<const Spec>& spec) {
  require_runnable(*spec);
  Assignment assignment;
  assignment.task = {spec,
                     {},
                     chosen(arguments, "--cache", CacheMode::Cold),
                     chosen(arguments, "--objective", Objective::Time),
                     static_cast<std::uint64_t>(arguments.integer("--seed", 0).value_or(0)),
                     !arguments.has("--no-verify") && spec->reference.kind != Reference::Kind::None,
                     arguments.seconds("--timeout")};
  assignment.pins = checked_pins(*spec, arguments.bindings("--where"));
  assignment.strategy = strategy_for(arguments, *spec);
  if (const auto most =
          arguments.has("--max-evals") ? arguments.integer("--max-evals", 1) : spec->max_evals) {
    assignment.max_evals = *most;
  }
  assignment.reuse = {!arguments.has("--fresh"), !arguments.has("--timeout"),
                      !arguments.has("--compile-timeout")};
  assignment.may_shrink = !arguments.has("--size") && spec->location == "built-in";

  std::vector<Problem> sizes = arguments.has("--size") ? std::vector<Problem>{} : spec->sizes;
  for (const std::string& size : arguments.all("--size")) sizes.push_back(parse_problem(size, *spec));
  std::vector<Assignment> assignments(sizes.size(), assignment);
  for (std::size_t i = 0; i < sizes.size(); ++i) assignments[i].task.problem = sizes[i];
  return assignments;
}

Campaign campaign_for(const Arguments& arguments, double start_s) {
  Campaign campaign{
      {}, arguments.seconds("--budget"), start_s, arguments.positionals.empty() && !arguments.has("--fresh")};
  std::map<std::string, std::shared_ptr<const Spec>> by_name;
  for (const std::string& name : arguments.positionals.empty() ? builtin_names() : arguments.positionals) {
    const auto spec = std::make_shared<const Spec>(load_spec(name, print_message));
    const auto& [first, is_new] = by_name.emplace(spec->name, spec);
    if (!is_new && fingerprint(*first->second) != fingerprint(*spec)) {
      throw InputError(
          fmt::format("{} and {} are both called '{}', so one's winner would replace the other's; give each "
                      "its own \"name\"",
                      first->second->location, spec->location, spec->name));
    }
    for (Assignment& assignment : assignments_for(arguments, spec))
      campaign.assignments.push_back(std::move(assignment));
  }
  for (const Assignment& assignment : campaign.assignments) {
    if (!campaign.budget_s) campaign.budget_s = assignment.task.spec->budget_s;
  }
  const auto has_own_end = [](const Assignment& assignment) {
    return assignment.strategy == "exhaustive" ||
           assignment.max_evals != std::numeric_limits<std::size_t>::max();
  };
  if (!campaign.budget_s &&
      !std::all_of(campaign.assignments.begin(), campaign.assignments.end(), has_own_end)) {
    campaign.budget_s = default_budget_s;
  }
  return campaign;
}

int device_ordinal(const Arguments& arguments, const Seat& seat) {
  if (arguments.text("--device", "all") == "all") return device_for(seat);
  const std::int64_t ordinal = arguments.integer("--device", 0).value();
  if (!std::in_range<int>(ordinal)) throw InputError(fmt::format("there is no device {}", ordinal));
  return static_cast<int>(ordinal);
}

/// This process's GPUs, and then those of the other ranks.
std::vector<std::unique_ptr<Station>> all_stations(const Arguments& arguments, CompilePool& pool,
                                                   Cluster* cluster) {
  std::vector<std::unique_ptr<Station>> stations;
  if (cluster == nullptr && arguments.text("--device") == "all") {
    for (const DeviceInfo& device : list_devices())
      stations.push_back(make_live_station(device.ordinal, pool, interrupted, print_message));
    return stations;
  }
  if (cluster != nullptr) stations = remote_stations(*cluster, interrupted);
  stations.insert(stations.begin(),
                  make_live_station(device_ordinal(arguments, {}), pool, interrupted, print_message));
  return stations;
}

CampaignOutcome run_on_all(const Campaign& campaign, std::vector<std::unique_ptr<Station>> stations,
                           const std::string& station_word, const DatabasePaths& paths) {
  ProgressDisplay display;
  const Notice note = [&](const std::string& text) { display.note(text); };
  std::atomic<bool> lost_one = false;
  const Notice loss = [&](const std::string& text) {
    lost_one = true;
    display.note(text);
  };
  const auto groups = group_by_model(std::move(stations), {station_word, note, loss});
  const auto show = [&](const Progress& progress) { display.show(progress, groups.size() > 1); };
  CampaignOutcome outcome = run_campaign(campaign, groups, paths, {show, note, interrupted});
  if (lost_one && !outcome.failure)
    outcome.failure = std::make_exception_ptr(Error("not every GPU could be used"));
  return outcome;
}

ExitStatus run_tune(const Arguments& arguments) {
  const double start_s = steady_s();
  catch_interrupts();
  const std::unique_ptr<Cluster> cluster = join_cluster();
  const Seat seat = cluster != nullptr ? cluster->seat() : Seat{};
  CompilePool pool(arguments.has("--jobs")
                       ? compile_jobs(arguments)
                       : CompilePool::default_jobs(processors_for(seat, usable_processors())),
                   compile_limit_s(arguments));
  if (seat.rank != 0) {
    const auto own_station = [&](const InterruptCheck& stop) {
      return make_live_station(device_ordinal(arguments, seat), pool, stop, print_message);
    };
    serve_station(*cluster, own_station, interrupted);
    return ExitStatus::Done;
  }
  // The driver starts while the specs are read.
  std::vector<std::unique_ptr<Station>> stations = all_stations(arguments, pool, cluster.get());
  const Campaign campaign = campaign_for(arguments, start_s);
  const DatabasePaths paths = database_paths(arguments.database());

  CampaignOutcome outcome;
  try {
    outcome = run_on_all(campaign, std::move(stations), cluster != nullptr ? "rank" : "device", paths);
  } catch (const Interrupted&) {
    return ExitStatus::Interrupted;
  }
  const std::vector<TuneOutcome>& outcomes = outcome.tuned;
  const bool stopped = outcome.interrupted || interrupted();
  if (outcome.failure && outcomes.empty() && !stopped) std::rethrow_exception(outcome.failure);

  std::vector<CurrentWinner> current_winners;
  for (const Store& store : open_for_reading(paths)) {
    for (CurrentWinner& standing : store.current_winners()) current_winners.push_back(std::move(standing));
  }
  if (arguments.json()) {
    print_tune_json(outcomes, current_winners, steady_s() - start_s, stopped);
  } else {
    print_tune_table(outcomes, current_winners);
  }
  if (stopped) {
    print_message(fmt::format(
        "warptune: {}interrupted; what was measured is saved, and the same command{} goes on from there",
        interrupted() ? "" : "another rank was ", arguments.has("--fresh") ? " without --fresh" : ""));
    return ExitStatus::Interrupted;
  }
  if (outcome.failure) std::rethrow_exception(outcome.failure);
  const auto lost = std::find_if(outcomes.begin(), outcomes.end(),
                                 [](const TuneOutcome& one) { return winner_of(one) == nullptr; });
  if (lost != outcomes.end()) throw Error(title_of(lost->run) + ": no candidate passed");
  return ExitStatus::Done;
}

}  // namespace

Command tune_command() {
  using enum Option::Kind;
  return {
      "tune",
      "Find the fastest correct configuration of kernels on this GPU",
      "Without a kernel, every built-in one is tuned, and what is already tuned is left alone.\n"
      "Results are saved as they come, so a command that was stopped goes on where it was.\n\n"
      "Examples:\n"
      "  warptune tune\n"
      "  warptune tune transpose --size 8192x8192,type=f16 --budget 20s\n"
      "  warptune tune my_kernel.json --where TILE=32 --strategy exhaustive",
      {"KERNEL|SPEC", "A built-in kernel, a spec file or a T1 file", 0, -1},
      {{"--size", "SIZE", "4096x4096, or rows=4096,cols=4096,type=f32 (default: the spec's sizes)", Repeated},
       {"--where", "P=V", "Try only candidates with this parameter value", Repeated},
       {"--budget", "TIME", "For the whole command (default: 60s, or none with --max-evals or exhaustive)"},
       {"--max-evals", "N", "New candidates to try for each size"},
       {"--strategy", "NAME", joined(strategy_names()) + " (default: auto)"},
       {"--seed", "N", "For the search and the inputs (default: 0)"},
       {"--device", "N|all", "The GPU, as 'warptune devices' numbers them (default: 0)"},
       {"--cache", "cold|warm", "The state of L2 when a job starts (default: cold)"},
       {"--objective", "time|energy", "What the winner has least of (default: time)"},
       {"--timeout", "TIME", "The longest run of one job (default: follows from the reference's)"},
       jobs_option(),
       compile_timeout_option(),
       {"--fresh", "", "Measure again what is already stored, and use no earlier result as a guide", Flag},
       {"--no-verify", "", "Do not compare outputs; the results are marked unverified", Flag}},
      run_tune};
}

}  // namespace warptune
