#include "tuner/backend/local/local_backend.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "tuner/backend/local/candidate_runner.hpp"
#include "tuner/backend/workload_plan.hpp"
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

  // A candidate that waits for a compiler was chosen without the results that arrive meanwhile. So only as
  // many wait as it takes to keep the compilers busy while the strategy chooses more.
  std::size_t capacity() const override {
    constexpr double choosing_s = 0.05;
    const auto jobs = static_cast<double>(pool_.jobs());
    const double waiting = usual_cost_s_ > 0 ? choosing_s / usual_cost_s_ : 0;
    return static_cast<std::size_t>(jobs + std::clamp(waiting, 2.0, jobs + 2));
  }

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
        usual_cost_s_ = std::lerp(usual_cost_s_, result->cost_s, 0.1);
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
  double usual_cost_s_ = 0;  ///< A moving average of Result::cost_s.
  std::jthread feeder_;
};

class LocalBackend final : public GpuBackend {
 public:
  LocalBackend(int ordinal, CompilePool& pool, const InterruptCheck& interrupted, const Notice& notice)
      : pool_(pool),
        // Destroying a backend that is still starting must not wait for the start.
        stop_waiting_([this, interrupted] { return closing_ || interrupted(); }),
        worker_(std::async(std::launch::async, [this, ordinal, notice] {
          const auto on_device = [this](const Gpu& gpu) { found_gpu_.push(gpu); };
          return std::make_unique<WorkerClient>(ordinal, pool_, stop_waiting_, notice, on_device);
        })) {}

  ~LocalBackend() override { closing_ = true; }

  const BackendInfo& info() override {
    if (!info_) info_ = worker_.get()->info();
    return *info_;
  }

  Gpu gpu() override {
    constexpr double poll_s = 0.01;
    while (!gpu_ && worker_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      gpu_ = found_gpu_.pop(poll_s);
    return gpu_ ? *gpu_ : info().device.gpu;
  }

  void compile_ahead(const Task& task, const std::vector<Config>& configs) override {
    const Gpu model = gpu();
    const ReferenceSources sources =
        task.has_caller_reference() ? ReferenceSources{} : resolve_reference(*task.spec, model, task.problem);
    if (sources.initializer) pool_.compile_ahead(sources.initializer->program);
    if (sources.reference && task.settings.compare) pool_.compile_ahead(sources.reference->program);
    for (const Config& config : configs) {
      auto resolved = resolve_candidate(*task.spec, model, task.problem, config);
      if (auto* source = std::get_if<CandidateSource>(&resolved))
        pool_.compile_ahead(std::move(source->program));
    }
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
  BlockingQueue<Gpu> found_gpu_;
  std::optional<Gpu> gpu_;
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
