#include "tuner/backend/mpi/remote_backend.hpp"

#include <fmt/core.h>

#include <utility>

#include "db/spec/format/stored_spec.hpp"
#include "tuner/backend/mpi/rank_messages.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

/// Rank 0's end of the connection to one other rank.
class RankConnection {
 public:
  RankConnection(Cluster& cluster, int rank, InterruptCheck interrupted)
      : cluster_(cluster), rank_(rank), interrupted_(std::move(interrupted)) {}

  void send(RankRequest::Body body) { cluster_.send(rank_, encode(RankRequest{epoch_, std::move(body)})); }

  void begin_epoch(RankRequest::Body body) {
    ++epoch_;
    error_.reset();
    send(std::move(body));
  }

  template <class Reply>
  Reply call(RankRequest::Body body) {
    constexpr double poll_s = 0.02;
    begin_epoch(std::move(body));
    while (true) {
      if (std::optional<RankReply::Body> reply = receive(poll_s)) return std::get<Reply>(std::move(*reply));
      rethrow_error();
      if (interrupted_()) throw Interrupted();
    }
  }

  /// Returns the next reply of this epoch. An error is kept for rethrow_error, so that the caller can first
  /// use the results that came before it.
  std::optional<RankReply::Body> receive(double wait_s) {
    const double until_s = steady_s() + wait_s;
    while (!error_) {
      const std::optional<std::string> bytes = cluster_.receive(rank_, until_s - steady_s());
      if (!bytes) break;
      const char* gone = cluster_.fell_silent(rank_) ? "it no longer answers" : "it has left the job";
      RankReply report = bytes->empty() ? RankReply{epoch_, RankError{RankError::Kind::Machine, gone}}
                                        : decode<RankReply>(*bytes);
      if (report.epoch != epoch_) continue;
      latest_ = {epoch_, {}, report.conditions, report.lock_wait_s, report.reference_s};
      if (!std::holds_alternative<RankError>(report.body)) return std::move(report.body);
      error_ = std::get<RankError>(std::move(report.body));
    }
    return std::nullopt;
  }

  void rethrow_error() const {
    if (!error_) return;
    if (error_->kind == RankError::Kind::Interrupted) throw Interrupted();
    const std::string message = fmt::format("rank {}: {}", rank_, error_->message);
    if (error_->kind == RankError::Kind::Input) throw InputError(message);
    throw Error(message);
  }

  /// Returns the latest reply without its body.
  const RankReply& latest() const { return latest_; }

 private:
  Cluster& cluster_;
  int rank_;
  InterruptCheck interrupted_;
  std::uint64_t epoch_ = 0;
  std::optional<RankError> error_;
  RankReply latest_;
};

class RemoteEvaluator final : public TaskEvaluator {
 public:
  RemoteEvaluator(RankConnection& connection, const Task& task)
      : connection_(connection),
        capacity_(connection.call<std::int64_t>(
            rank_request::Open{to_stored(*task.spec), task.spec->location, task.problem, task.settings})) {}
  ~RemoteEvaluator() override { connection_.begin_epoch(rank_request::Close{}); }
  RemoteEvaluator(const RemoteEvaluator&) = delete;
  RemoteEvaluator& operator=(const RemoteEvaluator&) = delete;

  std::size_t capacity() const override { return static_cast<std::size_t>(capacity_); }
  void submit(const Config& config) override { connection_.send(rank_request::Submit{config}); }

  std::vector<Result> collect(double wait_s) override {
    std::vector<Result> results;
    while (std::optional<RankReply::Body> report = connection_.receive(results.empty() ? wait_s : 0)) {
      for (Result& result : std::get<std::vector<Result>>(*report)) results.push_back(std::move(result));
    }
    if (results.empty()) connection_.rethrow_error();
    return results;
  }

  void cancel() override { connection_.begin_epoch(rank_request::Cancel{}); }
  double now_s() const override { return steady_s() - connection_.latest().lock_wait_s; }
  void note_best(double time_us) override { connection_.send(rank_request::NoteBest{time_us}); }

  std::vector<FinalsAnswer> answer(const FinalsRequest& request) override {
    return connection_.call<std::vector<FinalsAnswer>>(request);
  }

  Caveats conditions() const override { return connection_.latest().conditions; }
  double reference_s() const override { return connection_.latest().reference_s; }

 private:
  RankConnection& connection_;
  std::int64_t capacity_;
};

class RemoteBackend final : public GpuBackend {
 public:
  explicit RemoteBackend(RankConnection connection) : connection_(std::move(connection)) {}

  const BackendInfo& info() override {
    if (!info_) info_ = connection_.call<BackendInfo>(rank_request::Info{});
    return *info_;
  }
  std::int64_t free_bytes() override { return connection_.call<std::int64_t>(rank_request::FreeBytes{}); }
  double lock_wait_s() override { return connection_.latest().lock_wait_s; }

  std::unique_ptr<TaskEvaluator> open(const Task& task) override {
    return std::make_unique<RemoteEvaluator>(connection_, task);
  }

 private:
  RankConnection connection_;
  std::optional<BackendInfo> info_;
};

}  // namespace

std::vector<std::unique_ptr<GpuBackend>> remote_backends(Cluster& cluster,
                                                         const InterruptCheck& interrupted) {
  std::vector<std::unique_ptr<GpuBackend>> backends;
  for (int rank = 1; rank < cluster.placement().ranks; ++rank) {
    backends.push_back(std::make_unique<RemoteBackend>(RankConnection(cluster, rank, interrupted)));
  }
  return backends;
}

}  // namespace warptune
