#include "tuner/backend/local/local_backend.hpp"

#include <thread>

#include "tuner/backend/local/candidate_runner.hpp"
#include "tuner/process/blocking_queue.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

/// A pipeline of three stages. The caller's thread resolves candidates, the pool's threads compile them, and
/// a feeder thread sends them to the GPU. So neither the strategy nor the database keeps the GPU waiting.
class LocalEvaluator final : public TaskEvaluator {
 public:
  LocalEvaluator(WorkerClient& worker, CompilePool& pool, const Task& task)
      : worker_(worker),
        pool_(pool),
        task_(task),
        gpu_(worker.info().device.gpu),
        runner_(worker, pool, task) {}

  ~LocalEvaluator() override { stop_feeding(); }

  std::size_t capacity() const override { return 2 * static_cast<std::size_t>(pool_.jobs()) + 2; }

  void submit(const Config& config) override {
    if (queues_ == nullptr) {
      queues_ = std::make_shared<Queues>();
      feeder_ = std::jthread([this, queues = queues_](const std::stop_token& stop) { feed(*queues, stop); });
    }
    auto resolved = resolve_candidate(*task_.spec, gpu_, task_.problem, config);
    if (auto* result = std::get_if<Result>(&resolved)) return queues_->results.push(std::move(*result));
    const auto source =
        std::make_shared<const CandidateSource>(std::get<CandidateSource>(std::move(resolved)));
    pool_.submit(source->program, feeder_.get_stop_token(),
                 [queues = queues_, config, source](const CompilePool::Future& compile) {
                   queues->compiled.push({config, source, compile});
                 });
  }

  std::vector<Result> collect(double wait_s) override {
    std::vector<Result> results;
    if (queues_ == nullptr) std::this_thread::sleep_for(std::chrono::duration<double>(wait_s));
    while (auto item =
               queues_ != nullptr ? queues_->results.pop(results.empty() ? wait_s : 0) : std::nullopt) {
      if (auto* result = std::get_if<Result>(&*item)) {
        results.push_back(std::move(*result));
        continue;
      }
      if (results.empty()) std::rethrow_exception(std::get<std::exception_ptr>(*item));
      // What was measured before the machine failed is delivered first.
      queues_->results.push(std::move(*item));
      break;
    }
    return results;
  }

  void cancel() override { stop_feeding(); }
  double now_s() const override { return steady_s() - worker_.lock_wait_s(); }
  void note_best(double time_us) override { runner_.note_best(time_us); }

  std::vector<FinalsAnswer> answer(const FinalsRequest& request) override {
    stop_feeding();
    return runner_.answer(request);
  }

  Caveats conditions() const override { return runner_.conditions(); }
  double reference_s() const override { return runner_.reference_s(); }

 private:
  struct CompiledCandidate {
    Config config;
    std::shared_ptr<const CandidateSource> source;  ///< Null in an entry that only wakes the feeder.
    CompilePool::Future compile;
  };
  /// It is shared, because a compile that was cancelled too late may end after the evaluator is gone.
  struct Queues {
    BlockingQueue<CompiledCandidate> compiled;
    BlockingQueue<std::variant<Result, std::exception_ptr>> results;
  };

  void feed(Queues& queues, const std::stop_token& stop) {
    try {
      while (!stop.stop_requested()) {
        const std::optional<CompiledCandidate> next = queues.compiled.pop(1);
        if (!next || next->source == nullptr) continue;
        queues.results.push(runner_.measure(next->config, *next->source, next->compile.get()));
      }
    } catch (const std::exception&) {
      queues.results.push(std::current_exception());
    }
  }

  void stop_feeding() {
    if (queues_ == nullptr) return;
    feeder_.request_stop();
    std::exchange(queues_, nullptr)->compiled.push({});
    worker_.abandon_requests_at(steady_s() + runner_.cancel_grace_s());
    feeder_.join();
    worker_.abandon_requests_at(std::numeric_limits<double>::infinity());
  }

  WorkerClient& worker_;
  CompilePool& pool_;
  const Task task_;
  const Gpu gpu_;
  CandidateRunner runner_;
  std::shared_ptr<Queues> queues_;
  std::jthread feeder_;
};

class LocalBackend final : public GpuBackend {
 public:
  LocalBackend(int ordinal, CompilePool& pool, const InterruptCheck& interrupted, const Notice& notice)
      : pool_(pool),
        // Destroying a backend that is still starting must not wait for the start.
        stop_waiting_([this, interrupted] { return closing_ || interrupted(); }),
        worker_(std::async(std::launch::async, [this, ordinal, notice] {
          return std::make_unique<WorkerClient>(ordinal, pool_, stop_waiting_, notice);
        })) {}

  ~LocalBackend() override { closing_ = true; }

  const BackendInfo& info() override {
    if (!info_) info_ = worker_.get()->info();
    return *info_;
  }
  std::int64_t free_bytes() override { return worker_.get()->free_bytes(); }
  double lock_wait_s() override { return info_ ? worker_.get()->lock_wait_s() : 0; }
  std::unique_ptr<TaskEvaluator> open(const Task& task) override {
    return std::make_unique<LocalEvaluator>(*worker_.get(), pool_, task);
  }

 private:
  CompilePool& pool_;
  std::atomic<bool> closing_ = false;
  InterruptCheck stop_waiting_;
  std::optional<BackendInfo> info_;
  std::shared_future<std::unique_ptr<WorkerClient>> worker_;
};

}  // namespace

std::unique_ptr<GpuBackend> make_local_backend(int ordinal, CompilePool& pool,
                                               const InterruptCheck& interrupted, const Notice& notice) {
  return std::make_unique<LocalBackend>(ordinal, pool, interrupted, notice);
}

std::vector<DeviceInfo> list_devices() {
  return WorkerProcess([] { return false; }).devices();
}

}  // namespace warptune
