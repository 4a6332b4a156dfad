// Measures how a search scales over MPI ranks. Run it under mpirun. Instead of using a GPU, each rank sleeps
// for the compile and timing durations in a recording. The search, the distribution of candidates and the
// messages are the real ones. The figures are in docs/performance.md.

#include <fmt/core.h>

#include <ctime>

#include "db/spec/format/builtin.hpp"
#include "tuner/cluster/remote_station.hpp"
#include "tuner/cluster/station_server.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/replay/recorded_searches.hpp"
#include "tuner/replay/replay_evaluator.hpp"
#include "tuner/tuning/crew.hpp"
#include "tuner/tuning/search_loop.hpp"

namespace warptune {
namespace {

constexpr std::size_t compilers_of_a_rank = 4;

/// Replays a recording, and sleeps so that the replay's clock runs `speed` times as fast as the real one.
class SleepingRig final : public Rig {
 public:
  SleepingRig(const RecordedSpace& recorded, double speed)
      : replay_(recorded, compilers_of_a_rank), speed_(speed) {}

  /// Returns as many candidates as a real GPU with this many compilers keeps in flight.
  std::size_t capacity() const override { return 2 * compilers_of_a_rank + 2; }

  void submit(const Config& config) override {
    catch_up();
    replay_.submit(config);
  }

  std::vector<Result> collect(double wait_s) override {
    catch_up();
    std::vector<Result> results = replay_.collect(wait_s * speed_);
    std::this_thread::sleep_for(std::chrono::duration<double>(replay_.now_s() / speed_ - now_s()));
    return results;
  }

  void cancel() override { replay_.cancel(); }
  double now_s() const override { return steady_s() - start_s_; }
  void note_best(double /*time_us*/) override {}
  Caveats conditions() override { return {}; }
  std::vector<Result> verify(const std::vector<Config>&, const Problem&) override { no_finals(); }
  Samples sample(const std::vector<Config>&, int) override { no_finals(); }
  double energy_j(const Config&) override { no_finals(); }

 private:
  [[noreturn]] static void no_finals() { throw Error("a recording has no finals"); }
  void catch_up() { replay_.advance_clock(std::max(now_s() * speed_ - replay_.now_s(), 0.0)); }

  ReplayEvaluator replay_;
  double speed_;
  double start_s_ = steady_s();
};

class SleepingStation final : public Station {
 public:
  SleepingStation(RecordedSpace recorded, double speed) : recorded_(std::move(recorded)), speed_(speed) {}

  const StationInfo& info() override { return info_; }
  std::int64_t free_bytes() override { return 0; }
  std::unique_ptr<Rig> open(const Task& /*task*/) override {
    return std::make_unique<SleepingRig>(recorded_, speed_);
  }

 private:
  RecordedSpace recorded_;
  double speed_;
  StationInfo info_;
};

/// A strategy that repeats the points of an earlier search, in the same order.
class Rerun final : public Strategy {
 public:
  explicit Rerun(std::deque<Point> points) : points_(std::move(points)) {}

  std::vector<Point> ask(std::size_t count) override {
    std::vector<Point> next;
    for (; next.size() < count && !points_.empty(); points_.pop_front()) next.push_back(points_.front());
    return next;
  }
  void tell(const Point& /*point*/, std::optional<double> /*time_us*/) override {}
  void reserve(const Point& /*point*/) override {}

 private:
  std::deque<Point> points_;
};

double search_s(const Space& space, Strategy& strategy, Rig& rig, std::size_t evaluations,
                std::deque<Point>& tried) {
  const double start_s = steady_s();
  run_search(space, strategy, rig, {.max_evals = evaluations}, {.on_results = [&](std::span<Result> results) {
               for (const Result& result : results) tried.push_back(space.locate(result.config).value());
             }});
  return steady_s() - start_s;
}

void lead(Cluster& cluster, const RecordedSpace& recorded, std::size_t evaluations, double speed) {
  std::vector<std::unique_ptr<Station>> stations = remote_stations(cluster, [] { return false; });
  stations.insert(stations.begin(), std::make_unique<SleepingStation>(recorded, speed));
  const CrewNotices give_up{.station_word = "rank",
                            .on_loss = [](const std::string& text) { throw Error(text); }};
  const std::unique_ptr<Station> all = std::move(group_by_model(std::move(stations), give_up).at(0));
  // A task needs a spec to send to the other ranks. They ignore it, so any built-in one will do.
  const Task task{.spec = std::make_shared<const Spec>(builtin_spec(builtin_names().at(0)).value())};

  const Space& space = recorded.space();
  std::deque<Point> tried;
  const double together_s =
      search_s(space, *make_strategy("auto", space, 0), *all->open(task), evaluations, tried);
  Rerun rerun(std::exchange(tried, {}));
  SleepingRig alone(recorded, speed);
  const double alone_s = search_s(space, rerun, alone, evaluations, tried);
  const int ranks = cluster.seat().ranks;
  fmt::print(
      "{} candidates at {} times the recorded speed: {:.2f} s on 1 rank, {:.2f} s on {}; efficiency "
      "{:.1f}%\n",
      tried.size(), speed, alone_s, together_s, ranks, 100 * alone_s / together_s / ranks);
}

void run_benchmark(const std::vector<std::string>& words) {
  const std::unique_ptr<Cluster> cluster = join_cluster();
  const long evaluations = words.size() == 3 ? std::strtol(words[1].c_str(), nullptr, 10) : 0;
  const double speed = words.size() == 3 ? std::strtod(words[2].c_str(), nullptr) : 0;
  if (cluster == nullptr || evaluations <= 0 || !(speed > 0)) {
    throw InputError("usage: mpirun -n RANKS cluster_bench RECORDING CANDIDATES SPEED, with 2 ranks or more");
  }
  const RecordedSpace recorded(select_search(load_searches(words[0], ""), {}, words[0]));
  if (!recorded.has_durations()) throw InputError(words[0] + " has no durations");
  if (cluster->seat().rank == 0)
    return lead(*cluster, recorded, static_cast<std::size_t>(evaluations), speed);

  const double start_s = steady_s();
  const std::clock_t start = std::clock();
  serve_station(
      *cluster, [&](const InterruptCheck&) { return std::make_unique<SleepingStation>(recorded, speed); },
      [] { return false; });
  if (cluster->seat().rank == 1) {
    fmt::print("rank 1 used {:.1f}% of a processor\n",
               100 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / (steady_s() - start_s));
  }
}

}  // namespace
}  // namespace warptune

int main(int argc, char** argv) {
  try {
    warptune::run_benchmark({argv + 1, argv + argc});
    return 0;
  } catch (const warptune::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
