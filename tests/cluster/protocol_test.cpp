// Remote stations with two ranks as threads, and a scripted station on the far one.

#include <gmock/gmock.h>

#include <array>

#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "tuner/cluster/remote_station.hpp"
#include "tuner/cluster/station_server.hpp"

namespace warptune {
namespace {

using ::testing::ThrowsMessage;
using Wires = std::array<Mailbox<Network::Message>, 2>;

class ThreadNetwork final : public Network {
 public:
  ThreadNetwork(Wires& wires, int rank) : wires_(wires), rank_(rank) {}

  Seat seat() const override { return {.rank = rank_, .ranks = 2}; }
  void send(Message message) override { wires_.at(message.rank).post({rank_, std::move(message.bytes)}); }
  std::optional<Message> receive() override { return wires_.at(rank_).take(0); }
  bool sending() override { return false; }
  void abandon() override { wires_.at(rank_).post({rank_, "abandoned"}); }

 private:
  Wires& wires_;
  int rank_;
};

Config numbered(std::int64_t number) { return {{"N", number}}; }

/// Candidate 13 breaks the machine. Verifying lasts until it is interrupted.
class ScriptedRig final : public Rig {
 public:
  explicit ScriptedRig(InterruptCheck interrupted) : interrupted_(std::move(interrupted)) {}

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
  std::vector<Result> verify(const std::vector<Config>& /*configs*/, const Problem& /*problem*/) override {
    while (!interrupted_()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    throw Interrupted();
  }
  Samples sample(const std::vector<Config>& configs, int rounds) override {
    return {{configs.size(), std::vector<double>(rounds, 3)}, {}};
  }
  double energy_j(const Config& /*config*/) override { return 0.25; }
  Caveats conditions() override { return {.throttled = true}; }

 private:
  InterruptCheck interrupted_;
  std::deque<Config> queue_;
  double best_us_ = 0;
};

class ScriptedStation final : public Station {
 public:
  ScriptedStation(InterruptCheck interrupted, Task& seen)
      : interrupted_(std::move(interrupted)), seen_(seen) {}

  const StationInfo& info() override { return info_; }
  std::int64_t free_bytes() override { return std::int64_t{80} << 30; }
  std::unique_ptr<Rig> open(const Task& task) override {
    if (task.seed == 13) throw InputError("the reference gave NaN");
    seen_ = task;
    return std::make_unique<ScriptedRig>(interrupted_);
  }

 private:
  InterruptCheck interrupted_;
  Task& seen_;
  StationInfo info_{.device = {.gpu = {.name = "Far"}}, .compiler = "13.0"};
};

class TwoRanks : public ::testing::Test {
 protected:
  /// Starts rank 1, and returns rank 0's view of it.
  Station& connect(const StationMaker& make) {
    far_ = std::jthread([this, make] {
      Cluster cluster([&] { return std::make_unique<ThreadNetwork>(wires_, 1); });
      if (make) serve_station(cluster, make, [this] { return far_interrupted.load(); });
    });
    near_.emplace([&] { return std::make_unique<ThreadNetwork>(wires_, 0); });
    stations_ = remote_stations(*near_, [this] { return near_interrupted; });
    return *stations_.at(0);
  }

  Station& connect() {
    return connect(
        [this](const InterruptCheck& stop) { return std::make_unique<ScriptedStation>(stop, seen); });
  }

  static std::vector<Result> collect(Rig& rig, std::size_t count) {
    std::vector<Result> results;
    for (int attempt = 0; attempt < 60 && results.size() < count; ++attempt) {
      for (Result& result : rig.collect(1)) results.push_back(std::move(result));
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
  std::vector<std::unique_ptr<Station>> stations_;
};

TEST_F(TwoRanks, EveryCallArrivesWhole) {
  Station& station = connect();
  EXPECT_EQ(station.info().device.gpu.name, "Far");
  EXPECT_EQ(station.free_bytes(), std::int64_t{80} << 30);

  task = {task.spec, parse_problem("n=5,type=f16"), CacheMode::Warm, Objective::Energy, 4, false, 2.5};
  const std::unique_ptr<Rig> rig = station.open(task);
  EXPECT_EQ(to_stored(*seen.spec), to_stored(*task.spec));
  EXPECT_EQ(std::tie(seen.spec->location, seen.problem, seen.cache, seen.objective, seen.seed, seen.compare,
                     seen.timeout_s),
            std::tie(task.spec->location, task.problem, task.cache, task.objective, task.seed, task.compare,
                     task.timeout_s));
  EXPECT_EQ(rig->capacity(), 7);

  rig->note_best(5);
  rig->submit(numbered(1));
  EXPECT_EQ(collect(*rig, 1), std::vector{(Result{.config = numbered(1), .timing = {5, 1, 9, 3}})});
  EXPECT_EQ(rig->sample({numbered(1)}, 2).times_us, (std::vector<std::vector<double>>{{3, 3}}));
  EXPECT_EQ(rig->energy_j(numbered(1)), 0.25);
  EXPECT_TRUE(rig->conditions().throttled);
}

TEST_F(TwoRanks, NothingCancelledComesBack) {
  const std::unique_ptr<Rig> rig = connect().open(task);
  for (int round = 0; round < 20; ++round) {
    for (const int number : {1, 2, 13}) rig->submit(numbered(number));
    std::this_thread::sleep_for(std::chrono::microseconds(200 * round));
    rig->cancel();
    rig->submit(numbered(4));
    const std::vector<Result> results = collect(*rig, 1);
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results[0].config, numbered(4));
  }
}

TEST_F(TwoRanks, ResultsComeBeforeTheFailureThatFollowedThem) {
  const std::unique_ptr<Rig> rig = connect().open(task);
  for (const int number : {1, 2, 13}) rig->submit(numbered(number));
  EXPECT_EQ(collect(*rig, 2).size(), 2);
  EXPECT_THAT([&] { collect(*rig, 1); }, ThrowsMessage<Error>("rank 1: the GPU fell off the bus"));
}

TEST_F(TwoRanks, BadInputStaysBadInputAndTheRankGoesOn) {
  Station& station = connect();
  EXPECT_THAT([&] { station.open({.spec = task.spec, .seed = 13}); },
              ThrowsMessage<InputError>("rank 1: the reference gave NaN"));
  EXPECT_EQ(station.open(task)->capacity(), 7);
}

TEST_F(TwoRanks, ARankWithoutAGpuSaysSo) {
  Station& station =
      connect([](const InterruptCheck&) -> std::unique_ptr<Station> { throw Error("no GPU"); });
  EXPECT_THAT([&] { station.info(); }, ThrowsMessage<Error>("rank 1: no GPU"));
}

TEST_F(TwoRanks, ARankThatLeavesIsNotWaitedFor) {
  Station& station = connect(nullptr);
  for (int call = 0; call < 2; ++call)
    EXPECT_THAT([&] { station.info(); }, ThrowsMessage<Error>("rank 1: it has left the job"));
}

TEST_F(TwoRanks, AnInterruptOnEitherRankEndsALongCall) {
  const std::unique_ptr<Rig> rig = connect().open(task);
  far_interrupted = true;
  EXPECT_THROW(rig->verify({}, {}), Interrupted);
  far_interrupted = false;
  // Rank 1 is still verifying when the test ends, and has to notice that rank 0 left.
  near_interrupted = true;
  EXPECT_THROW(rig->verify({}, {}), Interrupted);
}

TEST(Silence, OfARankIsNotWaitedForByACallOrAtTheEnd) {
  Wires wires;
  {
    Cluster cluster([&] { return std::make_unique<ThreadNetwork>(wires, 0); }, 0.05);
    const auto stations = remote_stations(cluster, [] { return false; });
    EXPECT_THAT([&] { stations.at(0)->info(); }, ThrowsMessage<Error>("rank 1: it no longer answers"));
  }
  EXPECT_EQ(wires[0].take(0).value().bytes, "abandoned");
}

TEST(Silence, IsNotSeenInARankThatOnlyHasNothingToReport) {
  constexpr double patience_s = 1;
  Wires wires;
  const std::jthread far([&] {
    Cluster cluster([&] { return std::make_unique<ThreadNetwork>(wires, 1); }, patience_s);
    cluster.receive(0, 60);
  });
  Cluster cluster([&] { return std::make_unique<ThreadNetwork>(wires, 0); }, patience_s);
  EXPECT_EQ(cluster.receive(1, 2 * patience_s), std::nullopt);
}

TEST(Seat, GetsItsPartOfSharedProcessors) {
  EXPECT_EQ(processors_for({.processor_sharers = 4}, 16), 4);
  EXPECT_EQ(processors_for({.processor_sharers = 4}, 2), 1);
}

}  // namespace
}  // namespace warptune
