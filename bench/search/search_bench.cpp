// Measures how close each strategy gets to the optimum of recorded spaces, and how much processor time `auto`
// takes. The figures are in docs/performance.md.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <deque>

#include "db/base/error.hpp"
#include "db/formats/import/recording.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "tuner/replay/recorded_searches.hpp"
#include "tuner/replay/replay.hpp"

namespace warptune {
namespace {

constexpr std::array<std::size_t, 4> marks{25, 50, 100, 200};
using Fractions = std::array<double, marks.size()>;

/// A smaller space is too easy to tell strategies apart.
constexpr std::size_t least_candidates = 2 * marks.back();

enum class Priors { None, Others, Shuffled };

struct Row {
  const char* name;
  const char* strategy;
  std::size_t batch;
  Priors priors;
};

struct Options {
  std::uint64_t seeds = 20;
  bool each = false;
  std::vector<std::string> files;
};

double cpu_ms() { return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

void shuffle_times(std::vector<Prior>& priors, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for (Prior& prior : priors) {
    for (std::size_t left = prior.results.size(); left > 1; --left) {
      std::swap(prior.results[left - 1].second, prior.results[random_below(left, random)].second);
    }
  }
}

/// Returns the mean fraction of the optimum after each number of evaluations in `marks`. All of them are read
/// from one search of 200 evaluations, so that a strategy cannot gain from knowing when it will be scored.
Fractions mean_fractions(const Row& row, const RecordedSpace& target, std::vector<Prior> priors,
                         std::uint64_t seeds) {
  Fractions means{};
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    if (row.priors == Priors::Shuffled) shuffle_times(priors, seed);
    const std::vector<Result> trace =
        replay(target, {row.strategy, seed, {.max_evals = marks.back(), .batch = row.batch}}, priors);
    for (std::size_t i = 0; i < marks.size(); ++i) {
      means[i] += fraction_of_optimum(target, trace, marks[i]) / static_cast<double>(seeds);
    }
  }
  return means;
}

void print_row(const std::string& name, const Fractions& means) {
  fmt::print("| {} | {:.3f} | {:.3f} | {:.3f} | {:.3f} |\n", name, means[0], means[1], means[2], means[3]);
  std::fflush(stdout);
}

void print_quality(const std::vector<RecordedSpace>& targets, const std::vector<RecordedSpace>& all,
                   const Options& options) {
  constexpr std::array<Row, 6> rows{
      {{"`random`", "random", 1, Priors::None},
       {"`genetic`", "genetic", 1, Priors::None},
       {"`auto`", "auto", 1, Priors::None},
       {"`auto`, batches of 16", "auto", 16, Priors::None},
       {"`auto`, with priors", "auto", 1, Priors::Others},
       {"`auto`, with priors whose times are shuffled", "auto", 1, Priors::Shuffled}}};
  fmt::print("Mean fraction of the optimum; {} recordings, {} seeds.\n\n", targets.size(), options.seeds);
  fmt::print("| evaluations | 25 | 50 | 100 | 200 |\n|---|---|---|---|---|\n");
  for (const Row& row : rows) {
    if (row.priors != Priors::None && all.size() == 1) continue;
    Fractions overall{};
    for (const RecordedSpace& target : targets) {
      const Fractions means = mean_fractions(
          row, target, row.priors == Priors::None ? std::vector<Prior>{} : priors_among(all, target.run()),
          options.seeds);
      if (options.each) print_row("- " + describe_search(target.run()), means);
      for (std::size_t i = 0; i < marks.size(); ++i)
        overall[i] += means[i] / static_cast<double>(targets.size());
    }
    print_row(row.name, overall);
  }
}

/// Returns the processor time that `auto` takes per evaluation. As in a live run, it is asked for one more
/// point after each result. It is never told that the budget covers the whole space, so it keeps its model.
double cost_ms(const RecordedSpace& target, std::size_t evaluations, std::size_t in_flight) {
  const double start_ms = cpu_ms();
  const std::unique_ptr<Strategy> strategy = make_strategy("auto", target.space(), 0);
  std::deque<Point> flying;
  for (std::size_t done = 0; done < evaluations; ++done) {
    for (Point& point : strategy->ask(in_flight - flying.size())) flying.push_back(std::move(point));
    strategy->tell(flying.front(), time_of(target.result(target.space().config(flying.front()))));
    flying.pop_front();
  }
  return (cpu_ms() - start_ms) / static_cast<double>(evaluations);
}

void print_cost(const std::vector<RecordedSpace>& targets) {
  fmt::print("\nProcessor time of `auto` in ms an evaluation, on the recording where it is highest.\n\n");
  fmt::print("| evaluations | 1 in flight | 40 in flight |\n|---|---|---|\n");
  for (const std::size_t evaluations : {200, 5000}) {
    double alone_ms = 0;
    double busy_ms = 0;
    for (const RecordedSpace& target : targets) {
      if (target.space().size() < evaluations) continue;
      alone_ms = std::max(alone_ms, cost_ms(target, evaluations, 1));
      busy_ms = std::max(busy_ms, cost_ms(target, evaluations, 40));
    }
    if (alone_ms > 0) fmt::print("| {} | {:.2f} | {:.2f} |\n", evaluations, alone_ms, busy_ms);
  }
}

/// Returns the recorded compile and timing durations of what a search tries until it is within 2%.
double recorded_s(const RecordedSpace& target, std::uint64_t seed) {
  double sum_ms = 0;
  for (const Result& result :
       replay(target, {"auto", seed, {.budget_s = 3600, .max_evals = 500, .batch = 16}})) {
    sum_ms += result.compile_ms + result.measure_ms;
    if (time_of(result) && result.timing.median_us <= 1.02 * target.optimum_us()) break;
  }
  return sum_ms / 1e3;
}

void print_recorded_seconds(const std::vector<RecordedSpace>& targets, const Options& options) {
  double log_sum = 0;
  fmt::print("\nRecorded seconds of `auto` to within 2% of the optimum, in batches of 16:");
  for (const RecordedSpace& target : targets) {
    double mean_s = 0;
    for (std::uint64_t seed = 1; seed <= options.seeds; ++seed)
      mean_s += recorded_s(target, seed) / static_cast<double>(options.seeds);
    log_sum += std::log(mean_s);
    fmt::print(" {:.0f}", mean_s);
  }
  fmt::print("; geometric mean {:.1f}\n", std::exp(log_sum / static_cast<double>(targets.size())));
}

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--seeds" && i + 1 < words.size()) {
      options.seeds = std::strtoull(words[++i].c_str(), nullptr, 10);
    } else if (words[i] == "--each") {
      options.each = true;
    } else {
      options.files.push_back(words[i]);
    }
  }
  if (options.files.empty() || options.seeds == 0)
    throw InputError("usage: search_bench [--seeds N] [--each] RECORDING...");
  return options;
}

/// Returns whether a recording covers its whole space. A partial search is of no use here, because it may
/// lack the optimum and is a biased sample. Another tuner's file has no spec to check against, so it is
/// trusted.
bool is_whole(const RecordedSpace& recorded, const std::vector<StoredSpec>& specs) {
  const Run& run = recorded.run();
  for (const StoredSpec& spec : specs) {
    if (spec.kernel != run.kernel || spec.fingerprint != run.fingerprint) continue;
    return recorded.space().valid() >= Space(from_stored(spec), run.gpu, run.problem).valid();
  }
  return run.origin == Origin::Imported;
}

void run_benchmark(const Options& options) {
  std::vector<RecordedSpace> all;
  std::vector<RecordedSpace> targets;
  for (const std::string& file : options.files) {
    Recording recording = read_recording(file);
    for (RunRecord& record : join_runs(std::move(recording.runs))) {
      // Another tuner's file may not name its GPU. Without a name, all such files would count as one GPU.
      if (record.run.gpu.name.empty()) record.run.gpu.name = file;
      const RecordedSpace& recorded = all.emplace_back(std::move(record));
      if (recorded.space().size() >= least_candidates && is_whole(recorded, recording.specs))
        targets.push_back(recorded);
    }
  }
  if (targets.empty())
    throw InputError(fmt::format("no exhaustive search there has {} results", least_candidates));
  print_quality(targets, all, options);
  print_recorded_seconds(targets, options);
  print_cost(targets);
}

}  // namespace
}  // namespace warptune

int main(int argc, char** argv) {
  try {
    warptune::run_benchmark(warptune::parse_options({argv + 1, argv + argc}));
    return 0;
  } catch (const warptune::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
