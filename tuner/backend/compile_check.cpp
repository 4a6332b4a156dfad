#include "tuner/backend/compile_check.hpp"

#include <fmt/core.h>

#include "tuner/backend/workload_plan.hpp"
#include "tuner/process/blocking_queue.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

class CompileCheck final : public Evaluator {
 public:
  CompileCheck(Task task, Gpu gpu, CompilePool& pool)
      : task_(std::move(task)), gpu_(std::move(gpu)), pool_(pool) {}
  ~CompileCheck() override { cancelled_.request_stop(); }

  std::size_t capacity() const override { return 2 * static_cast<std::size_t>(pool_.jobs()); }

  void submit(const Config& config) override {
    auto resolved = resolve_candidate(*task_.spec, gpu_, task_.problem, config);
    if (const auto* result = std::get_if<Result>(&resolved))
      return ready_->push([result = *result] { return result; });
    const auto source =
        std::make_shared<const CandidateSource>(std::get<CandidateSource>(std::move(resolved)));
    pool_.submit(source->program, cancelled_.get_token(),
                 [ready = ready_, gpu = gpu_, config, source](const CompilePool::Future& compile) {
                   ready->push([=] { return result_of(config, *source, compile.get(), gpu); });
                 });
  }

  std::vector<Result> collect(double wait_s) override {
    std::vector<Result> results;
    while (const auto finish = ready_->pop(results.empty() ? wait_s : 0)) results.push_back((*finish)());
    return results;
  }

  void cancel() override {
    std::exchange(cancelled_, {}).request_stop();
    ready_ = std::make_shared<Ready>();
  }

  double now_s() const override { return steady_s(); }

 private:
  using Ready = BlockingQueue<std::function<Result()>>;

  static Result result_of(const Config& config, const CandidateSource& source, const Compiled& compiled,
                          const Gpu& gpu) {
    auto outcome = assemble_candidate(config, source, compiled, gpu);
    if (auto* failure = std::get_if<Result>(&outcome)) return std::move(*failure);
    Result result{config};
    result.resources = resources_of(source.job, *compiled.image);
    result.compile_ms = compiled.compile_ms;
    return result;
  }

  const Task task_;
  const Gpu gpu_;
  CompilePool& pool_;
  std::stop_source cancelled_;
  std::shared_ptr<Ready> ready_ = std::make_shared<Ready>();
};

}  // namespace

std::unique_ptr<Evaluator> make_compile_check(const Task& task, const Gpu& gpu, CompilePool& pool) {
  const Spec& spec = *task.spec;
  if (spec.reference.kind != Reference::Kind::Default) {
    const auto [initializer, reference] = resolve_reference(spec, gpu, task.problem);
    for (const auto& source : {initializer, reference}) {
      if (!source) continue;
      const auto outcome = assemble_candidate({}, *source, pool.compile(source->program).get(), gpu);
      if (const auto* failure = std::get_if<Result>(&outcome)) {
        throw InputError(
            fmt::format("the reference failed ({}): {}", name_of(failure->status), failure->message));
      }
    }
  }
  return std::make_unique<CompileCheck>(task, gpu, pool);
}

}  // namespace warptune
