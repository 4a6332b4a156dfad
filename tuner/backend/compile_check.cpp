#include "tuner/backend/compile_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/spec/load/array_file.hpp"
#include "tuner/backend/workload_plan.hpp"
#include "tuner/process/blocking_queue.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/worker/column.hpp"
#include "tuner/worker/input_filler.hpp"

namespace warptune {

namespace {

class CompileCheck final : public Evaluator {
 public:
  CompileCheck(Task task, Gpu gpu, CompilePool& pool, CheckSettings settings)
      : task_(std::move(task)), gpu_(std::move(gpu)), pool_(pool), settings_(std::move(settings)) {}
  ~CompileCheck() override { cancelled_.request_stop(); }

  std::size_t capacity() const override { return 2 * static_cast<std::size_t>(pool_.jobs()); }

  void submit(const Config& config) override {
    auto resolved = resolve_candidate(*task_.spec, gpu_, task_.problem, config);
    if (const auto* result = std::get_if<Result>(&resolved))
      return ready_->push([result = *result] { return result; });
    std::get<CandidateSource>(resolved).program.target = settings_.target;
    const auto source =
        std::make_shared<const CandidateSource>(std::get<CandidateSource>(std::move(resolved)));
    pool_.submit(source->program, cancelled_.get_token(),
                 [ready = ready_, this, config, source](const CompilePool::Future& compile) {
                   ready->push([=, this] { return result_of(config, *source, compile.get()); });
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

  Result result_of(const Config& config, const CandidateSource& source, const Compiled& compiled) const {
    auto outcome = assemble_candidate(config, source, compiled, gpu_);
    if (auto* failure = std::get_if<Result>(&outcome)) return std::move(*failure);
    std::ranges::for_each(signature_doubts(source.job, *compiled.image), settings_.on_doubt);
    settings_.on_target(compiled.image->target);

    Result result{config};
    result.resources = resources_of(source.job, *compiled.image);
    result.compile_ms = compiled.compile_ms;
    return result;
  }

  const Task task_;
  const Gpu gpu_;
  CompilePool& pool_;
  const CheckSettings settings_;

  std::stop_source cancelled_;
  std::shared_ptr<Ready> ready_ = std::make_shared<Ready>();
};

}  // namespace

std::unique_ptr<Evaluator> make_compile_check(const Task& task, const Gpu& gpu, CompilePool& pool,
                                              const CheckSettings& settings) {
  const Spec& spec = *task.spec;
  const auto check = [&](const std::string& title, CandidateSource source) {
    source.program.target = settings.target;
    const auto outcome = assemble_candidate({}, source, pool.compile(source.program).get(), gpu);
    if (const auto* failure = std::get_if<Result>(&outcome))
      throw InputError(fmt::format("{} failed ({}): {}", title, name_of(failure->status), failure->message));
    std::ranges::for_each(signature_doubts(source.job, std::get<Candidate>(outcome).image),
                          settings.on_doubt);
  };
  if (spec.reference.kind != Reference::Kind::Default) {
    const auto [initializer, reference] = resolve_reference(spec, gpu, task.problem);
    for (const auto& source : {initializer, reference}) {
      if (source) check("the reference", *source);
    }
  }
  for (const Baseline& baseline : spec.baselines) {
    const auto resolved = resolve_candidate(spec, gpu, task.problem, baseline_config(baseline.name));
    if (const auto* source = std::get_if<CandidateSource>(&resolved))
      check("the baseline " + baseline.name, *source);
  }
  return std::make_unique<CompileCheck>(task, gpu, pool, settings);
}

void check_task_data(const Task& task, const Gpu& gpu) {
  const WorkloadPlan plan = plan_workload(task, gpu, task.problem);
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    const Buffer& buffer = plan.buffers[i];
    const ArrayRules& rules = plan.rules[i];
    if (buffer.role == Role::Input || buffer.role == Role::InOut) {
      // Constructing a filler reads and checks all that it needs.
      const InputFiller filler(buffer, rules, plan.scope, plan.seed);
      for (std::size_t field = 0; field < buffer.fields.size(); ++field)
        const InputFiller of_field(Column::field_buffer(buffer, buffer.fields[field]),
                                   plan.field_rules.at(i)[field], plan.scope, plan.seed);
    }
    if (!rules.expected_file.empty()) read_array_file(rules.expected_file, buffer.type, buffer.count);
  }
}

}  // namespace warptune
