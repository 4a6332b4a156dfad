// Measures how a search scales over MPI ranks. Run it under mpirun. Instead of using a GPU, each rank sleeps
// for the compile and timing durations in a recording. The search, the distribution of candidates and the
// messages are the real ones. The figures are in docs/performance.md.

#include <fmt/core.h>

#include <ctime>

#include "db/spec/format/builtin.hpp"
#include "tuner/backend/group/gpu_group.hpp"
#include "tuner/backend/mpi/backend_server.hpp"
#include "tuner/backend/mpi/remote_backend.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/replay/recorded_searches.hpp"
#include "tuner/replay/replay_evaluator.hpp"
#include "tuner/tuning/search_loop.hpp"

namespace warptune {
namespace {

constexpr std::size_t compilers_of_a_rank = 4;

/// Replays a recording, and sleeps so that the replay's clock runs `speed` times as fast as the real one.
class SleepingEvaluator final : public TaskEvaluator {
 public:
  SleepingEvaluator(const RecordedSpace& recorded, double speed)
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
  Caveats conditions() const override { return {}; }
  std::vector<FinalsAnswer> answer(const FinalsRequest& /*request*/) override {
    throw Error("a recording has no finals");
  }

 private:
  void catch_up() { replay_.advance_clock(std::max(now_s() * speed_ - replay_.now_s(), 0.0)); }

  ReplayEvaluator replay_;
  double speed_;
  double start_s_ = steady_s();
};

class SleepingBackend final : public GpuBackend {
 public:
  SleepingBackend(RecordedSpace recorded, double speed) : recorded_(std::move(recorded)), speed_(speed) {}

  const BackendInfo& info() override { return info_; }
  std::int64_t free_bytes() override { return 0; }
  std::unique_ptr<TaskEvaluator> open(const Task& /*task*/) override {
    return std::make_unique<SleepingEvaluator>(recorded_, speed_);
  }

 private:
  RecordedSpace recorded_;
  double speed_;
  BackendInfo info_;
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

double search_s(const Space& space, Strategy& strategy, TaskEvaluator& evaluator, std::size_t evaluations,
                std::deque<Point>& tried) {
  const double start_s = steady_s();
  run_search(space, strategy, evaluator, {.max_evals = evaluations},
             {.on_results = [&](std::span<Result> results) {
               for (const Result& result : results) tried.push_back(space.locate(result.config).value());
             }});
  return steady_s() - start_s;
}

void lead(Cluster& cluster, const RecordedSpace& recorded, std::size_t evaluations, double speed) {
  std::vector<std::unique_ptr<GpuBackend>> backends = remote_backends(cluster, [] { return false; });
  backends.insert(backends.begin(), std::make_unique<SleepingBackend>(recorded, speed));
  const GroupNotices give_up{.member_noun = "rank",
                             .on_loss = [](const std::string& text) { throw Error(text); }};
  const std::unique_ptr<GpuBackend> all = std::move(group_by_model(std::move(backends), give_up).at(0));
  // A task needs a spec to send to the other ranks. They ignore it, so any built-in one will do.
  const Task task{.spec = std::make_shared<const Spec>(builtin_spec(builtin_names().at(0)).value())};

  const Space& space = recorded.space();
  std::deque<Point> tried;
  const double together_s =
      search_s(space, *make_strategy("auto", space, 0), *all->open(task), evaluations, tried);
  Rerun rerun(std::exchange(tried, {}));
  SleepingEvaluator alone(recorded, speed);
  const double alone_s = search_s(space, rerun, alone, evaluations, tried);
  const int ranks = cluster.placement().ranks;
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
  if (cluster->placement().rank == 0)
    return lead(*cluster, recorded, static_cast<std::size_t>(evaluations), speed);

  const double start_s = steady_s();
  const std::clock_t start = std::clock();
  serve_backend(
      *cluster, [&](const InterruptCheck&) { return std::make_unique<SleepingBackend>(recorded, speed); },
      [] { return false; });
  if (cluster->placement().rank == 1) {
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
