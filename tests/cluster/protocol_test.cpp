// Remote backends with two ranks as threads, and a scripted backend on the far one.

#include <gmock/gmock.h>

#include <array>

#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "tuner/backend/mpi/backend_server.hpp"
#include "tuner/backend/mpi/remote_backend.hpp"

namespace warptune {
namespace {

using ::testing::ThrowsMessage;
using Wires = std::array<BlockingQueue<Network::Message>, 2>;

class ThreadNetwork final : public Network {
 public:
  ThreadNetwork(Wires& wires, int rank) : wires_(wires), rank_(rank) {}

  RankPlacement placement() const override { return {.rank = rank_, .ranks = 2}; }
  void send(Message message) override { wires_.at(message.rank).push({rank_, std::move(message.bytes)}); }
  std::optional<Message> receive() override { return wires_.at(rank_).pop(0); }
  bool sending() override { return false; }
  void abandon() override { wires_.at(rank_).push({rank_, "abandoned"}); }

 private:
  Wires& wires_;
  int rank_;
};

Config numbered(std::int64_t number) { return {{"N", number}}; }

/// Candidate 13 breaks the machine. Verifying lasts until it is interrupted.
class ScriptedEvaluator final : public TaskEvaluator {
 public:
  explicit ScriptedEvaluator(InterruptCheck interrupted) : interrupted_(std::move(interrupted)) {}

  std::size_t capacity() const override { return 7; }
  void submit(const Config& config) override { queue_.push_back(config); }
  std::vector<Result> collect(double /*wait_s*/) override {
    if (queue_.front() == numbered(13)) throw Error("the GPU fell off the bus");
    const Result result{.config = queue_.front(), .timing = {best_us_, 1, 9, 3}};
    queue_.pop_front();
    return {result};
  }
  void cancel() override { queue_.clear(); }
  double now_s() const override { return 0; }
  void note_best(double time_us) override { best_us_ = time_us; }
  std::vector<FinalsAnswer> answer(const FinalsRequest& request) override {
    if (request.kind != FinalsRequest::Kind::Verify)
      return {request.configs.size(), {.times_us = std::vector<double>(request.rounds, 3), .energy_j = 0.25}};
    while (!interrupted_()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    throw Interrupted();
  }
  Caveats conditions() const override { return {.throttled = true}; }

 private:
  InterruptCheck interrupted_;
  std::deque<Config> queue_;
  double best_us_ = 0;
};

class ScriptedBackend final : public GpuBackend {
 public:
  ScriptedBackend(InterruptCheck interrupted, Task& seen)
      : interrupted_(std::move(interrupted)), seen_(seen) {}

  const BackendInfo& info() override { return info_; }
  std::int64_t free_bytes() override { return std::int64_t{80} << 30; }
  std::unique_ptr<TaskEvaluator> open(const Task& task) override {
    if (task.settings.seed == 13) throw InputError("the reference gave NaN");
    seen_ = task;
    return std::make_unique<ScriptedEvaluator>(interrupted_);
  }

 private:
  InterruptCheck interrupted_;
  Task& seen_;
  BackendInfo info_{.device = {.gpu = {.name = "Far"}}, .compiler = "13.0"};
};

class TwoRanks : public ::testing::Test {
 protected:
  /// Starts rank 1, and returns rank 0's view of it.
  GpuBackend& connect(const BackendFactory& make) {
    far_ = std::jthread([this, make] {
      Cluster cluster([&] { return std::make_unique<ThreadNetwork>(wires_, 1); });
      if (make) serve_backend(cluster, make, [this] { return far_interrupted.load(); });
    });
    near_.emplace([&] { return std::make_unique<ThreadNetwork>(wires_, 0); });
    backends_ = remote_backends(*near_, [this] { return near_interrupted; });
    return *backends_.at(0);
  }

  GpuBackend& connect() {
    return connect(
        [this](const InterruptCheck& stop) { return std::make_unique<ScriptedBackend>(stop, seen); });
  }

  static std::vector<Result> collect(TaskEvaluator& evaluator, std::size_t count) {
    std::vector<Result> results;
    for (int attempt = 0; attempt < 60 && results.size() < count; ++attempt) {
      for (Result& result : evaluator.collect(1)) results.push_back(std::move(result));
    }
    return results;
  }

  Task task{.spec = std::make_shared<const Spec>(builtin_spec("copy").value())};
  Task seen;
  std::atomic<bool> far_interrupted = false;
  bool near_interrupted = false;

 private:
  Wires wires_;
  std::jthread far_;
  std::optional<Cluster> near_;
  std::vector<std::unique_ptr<GpuBackend>> backends_;
};

TEST_F(TwoRanks, EveryCallArrivesWhole) {
  GpuBackend& backend = connect();
  EXPECT_EQ(backend.info().device.gpu.name, "Far");
  EXPECT_EQ(backend.free_bytes(), std::int64_t{80} << 30);

  task = {task.spec, parse_problem("n=5,type=f16"), {CacheMode::Warm, Objective::Energy, 4, false, 2.5}};
  const std::unique_ptr<TaskEvaluator> evaluator = backend.open(task);
  EXPECT_EQ(to_stored(*seen.spec), to_stored(*task.spec));
  EXPECT_EQ(std::tie(seen.spec->location, seen.problem, seen.settings),
            std::tie(task.spec->location, task.problem, task.settings));
  EXPECT_EQ(evaluator->capacity(), 2 * 7);

  evaluator->note_best(5);
  evaluator->submit(numbered(1));
  EXPECT_EQ(collect(*evaluator, 1), std::vector{(Result{.config = numbered(1), .timing = {5, 1, 9, 3}})});
  EXPECT_EQ(evaluator->answer({FinalsRequest::Kind::Time, {numbered(1)}, {}, 2}).at(0).times_us,
            (std::vector<double>{3, 3}));
  EXPECT_EQ(evaluator->answer({FinalsRequest::Kind::Energy, {numbered(1)}}).at(0).energy_j, 0.25);
  EXPECT_TRUE(evaluator->conditions().throttled);
}

TEST_F(TwoRanks, AskingForTheConditionsCancelsNothing) {
  const std::unique_ptr<TaskEvaluator> evaluator = connect().open(task);
  evaluator->submit(numbered(1));
  EXPECT_TRUE(evaluator->conditions().throttled);
  EXPECT_EQ(collect(*evaluator, 1).size(), 1);
}

TEST_F(TwoRanks, NothingCancelledComesBack) {
  const std::unique_ptr<TaskEvaluator> evaluator = connect().open(task);
  for (int round = 0; round < 20; ++round) {
    for (const int number : {1, 2, 13}) evaluator->submit(numbered(number));
    std::this_thread::sleep_for(std::chrono::microseconds(200 * round));
    evaluator->cancel();
    evaluator->submit(numbered(4));
    const std::vector<Result> results = collect(*evaluator, 1);
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results[0].config, numbered(4));
  }
}

TEST_F(TwoRanks, ResultsComeBeforeTheFailureThatFollowedThem) {
  const std::unique_ptr<TaskEvaluator> evaluator = connect().open(task);
  for (const int number : {1, 2, 13}) evaluator->submit(numbered(number));
  EXPECT_EQ(collect(*evaluator, 2).size(), 2);
  EXPECT_THAT([&] { collect(*evaluator, 1); }, ThrowsMessage<Error>("rank 1: the GPU fell off the bus"));
}

TEST_F(TwoRanks, BadInputStaysBadInputAndTheRankGoesOn) {
  GpuBackend& backend = connect();
  EXPECT_THAT([&] { backend.open({.spec = task.spec, .settings = {.seed = 13}}); },
              ThrowsMessage<InputError>("rank 1: the reference gave NaN"));
  EXPECT_EQ(backend.open(task)->capacity(), 2 * 7);
}

TEST_F(TwoRanks, ARankWithoutAGpuSaysSo) {
  GpuBackend& backend =
      connect([](const InterruptCheck&) -> std::unique_ptr<GpuBackend> { throw Error("no GPU"); });
  EXPECT_THAT([&] { backend.info(); }, ThrowsMessage<Error>("rank 1: no GPU"));
}

TEST_F(TwoRanks, ARankThatLeavesIsNotWaitedFor) {
  GpuBackend& backend = connect(nullptr);
  for (int call = 0; call < 2; ++call)
    EXPECT_THAT([&] { backend.info(); }, ThrowsMessage<Error>("rank 1: it has left the job"));
}

TEST_F(TwoRanks, AnInterruptOnEitherRankEndsALongCall) {
  const std::unique_ptr<TaskEvaluator> evaluator = connect().open(task);
  far_interrupted = true;
  EXPECT_THROW(evaluator->answer({}), Interrupted);
  far_interrupted = false;
  // Rank 1 is still verifying when the test ends, and has to notice that rank 0 left.
  near_interrupted = true;
  EXPECT_THROW(evaluator->answer({}), Interrupted);
}

TEST(Silence, OfARankIsNotWaitedForByACallOrAtTheEnd) {
  Wires wires;
  {
    Cluster cluster([&] { return std::make_unique<ThreadNetwork>(wires, 0); }, 0.05);
    const auto backends = remote_backends(cluster, [] { return false; });
    EXPECT_THAT([&] { backends.at(0)->info(); }, ThrowsMessage<Error>("rank 1: it no longer answers"));
  }
  EXPECT_EQ(wires[0].pop(0).value().bytes, "abandoned");
}

TEST(Silence, IsNotSeenInARankThatOnlyHasNothingToReport) {
  constexpr double timeout_s = 1;
  Wires wires;
  const std::jthread far([&] {
    Cluster cluster([&] { return std::make_unique<ThreadNetwork>(wires, 1); }, timeout_s);
    cluster.receive(0, 60);
  });
  Cluster cluster([&] { return std::make_unique<ThreadNetwork>(wires, 0); }, timeout_s);
  EXPECT_EQ(cluster.receive(1, 2 * timeout_s), std::nullopt);
}

TEST(RankPlacement, GetsItsPartOfSharedProcessors) {
  EXPECT_EQ(processors_for({.processor_sharers = 4}, 16), 4);
  EXPECT_EQ(processors_for({.processor_sharers = 4}, 2), 1);
}

}  // namespace
}  // namespace warptune
