#include "tuner/cluster/remote_station.hpp"

#include <fmt/core.h>

#include <utility>

#include "db/spec/format/stored_spec.hpp"
#include "tuner/cluster/messages.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

/// Rank 0's end of the talk with one other rank.
class RankLine {
 public:
  RankLine(Cluster& cluster, int rank, InterruptCheck interrupted)
      : cluster_(cluster), rank_(rank), interrupted_(std::move(interrupted)) {}

  void send(Order::Body body) { cluster_.send(rank_, encode(Order{round_, std::move(body)})); }

  void begin_round(Order::Body body) {
    ++round_;
    fault_.reset();
    send(std::move(body));
  }

  template <class Reply>
  Reply call(Order::Body body) {
    constexpr double glance_s = 0.02;
    begin_round(std::move(body));
    while (true) {
      if (std::optional<RankReport::Body> reply = receive(glance_s))
        return std::get<Reply>(std::move(*reply));
      throw_fault();
      if (interrupted_()) throw Interrupted();
    }
  }

  /// This round's next report. A fault is kept for throw_fault, so that what came before it is not lost.
  std::optional<RankReport::Body> receive(double wait_s) {
    const double until_s = steady_s() + wait_s;
    while (!fault_) {
      const std::optional<std::string> bytes = cluster_.receive(rank_, until_s - steady_s());
      if (!bytes) break;
      const char* gone = cluster_.fell_silent(rank_) ? "it no longer answers" : "it has left the job";
      RankReport report = bytes->empty() ? RankReport{round_, RankFault{RankFault::Kind::Machine, gone}}
                                         : decode<RankReport>(*bytes);
      if (report.round != round_) continue;
      if (!std::holds_alternative<RankFault>(report.body)) return std::move(report.body);
      fault_ = std::get<RankFault>(std::move(report.body));
    }
    return std::nullopt;
  }

  void throw_fault() const {
    if (!fault_) return;
    if (fault_->kind == RankFault::Kind::Interrupted) throw Interrupted();
    const std::string message = fmt::format("rank {}: {}", rank_, fault_->message);
    if (fault_->kind == RankFault::Kind::Input) throw InputError(message);
    throw Error(message);
  }

 private:
  Cluster& cluster_;
  int rank_;
  InterruptCheck interrupted_;
  std::uint64_t round_ = 0;
  std::optional<RankFault> fault_;
};

class RemoteRig final : public Rig {
 public:
  RemoteRig(RankLine& line, const Task& task)
      : line_(line),
        capacity_(line.call<std::int64_t>(order::Open{to_stored(*task.spec), task.spec->location,
                                                      task.problem, task.cache, task.objective, task.seed,
                                                      task.compare, task.timeout_s})) {}
  ~RemoteRig() override { line_.begin_round(order::Close{}); }
  RemoteRig(const RemoteRig&) = delete;
  RemoteRig& operator=(const RemoteRig&) = delete;

  std::size_t capacity() const override { return static_cast<std::size_t>(capacity_); }
  void submit(const Config& config) override { line_.send(order::Submit{config}); }

  std::vector<Result> collect(double wait_s) override {
    std::vector<Result> results;
    while (std::optional<RankReport::Body> report = line_.receive(results.empty() ? wait_s : 0)) {
      for (Result& result : std::get<std::vector<Result>>(*report)) results.push_back(std::move(result));
    }
    if (results.empty()) line_.throw_fault();
    return results;
  }

  void cancel() override { line_.begin_round(order::Cancel{}); }
  double now_s() const override { return steady_s(); }
  void note_best(double time_us) override { line_.send(order::NoteBest{time_us}); }

  std::vector<Result> verify(const std::vector<Config>& configs, const Problem& problem) override {
    return line_.call<std::vector<Result>>(order::Verify{configs, problem});
  }
  Samples sample(const std::vector<Config>& configs, int rounds) override {
    return line_.call<Samples>(order::Sample{configs, rounds});
  }
  double energy_j(const Config& config) override { return line_.call<double>(order::Energy{config}); }
  Caveats conditions() override { return line_.call<Caveats>(order::Conditions{}); }

 private:
  RankLine& line_;
  std::int64_t capacity_;
};

class RemoteStation final : public Station {
 public:
  explicit RemoteStation(RankLine line) : line_(std::move(line)) {}

  const StationInfo& info() override {
    if (!info_) info_ = line_.call<StationInfo>(order::Info{});
    return *info_;
  }
  std::int64_t free_bytes() override { return line_.call<std::int64_t>(order::FreeBytes{}); }
  std::unique_ptr<Rig> open(const Task& task) override { return std::make_unique<RemoteRig>(line_, task); }

 private:
  RankLine line_;
  std::optional<StationInfo> info_;
};

}  // namespace

std::vector<std::unique_ptr<Station>> remote_stations(Cluster& cluster, const InterruptCheck& interrupted) {
  std::vector<std::unique_ptr<Station>> stations;
  for (int rank = 1; rank < cluster.seat().ranks; ++rank) {
    stations.push_back(std::make_unique<RemoteStation>(RankLine(cluster, rank, interrupted)));
  }
  return stations;
}

}  // namespace warptune
