#include "tuner/backend/local/workload_maker.hpp"

#include <algorithm>

#include "db/model/timing_thresholds.hpp"
#include "tuner/backend/workload_plan.hpp"

namespace warptune {

PreparedWorkload WorkloadMaker::prepare(WorkloadId workload, const Problem& problem) {
  std::set<std::string> zeroed;
  PreparedWorkload prepared = prepare_from(workload, problem, zeroed);
  if (task_.data == nullptr || !task_.data->can_start_from_zeros) return prepared;

  // An output that holds the right answer from an earlier call would let a candidate pass that writes
  // nothing, so it starts from zeros. But the array may be an input that the kernel does not declare const,
  // or a step that changes nothing the second time. Then zeros do not help, and the caller's contents are
  // used after all.
  for (const std::string& name : std::vector(prepared.already_right)) {
    zeroed.insert(name);
    try {
      prepared = prepare_from(workload, problem, zeroed);
      if (std::ranges::count(prepared.changed, name) != 0) continue;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): zeros may be no valid input.
    }
    zeroed.erase(name);
    prepared = prepare_from(workload, problem, zeroed);
  }
  return prepared;
}

PreparedWorkload WorkloadMaker::prepare_from(WorkloadId workload, const Problem& problem,
                                             const std::set<std::string>& zeroed) {
  const Gpu& gpu = worker_.info().device.gpu;
  WorkloadPlan plan = plan_workload(task_, gpu, problem);
  plan.returns_outputs = task_.has_caller_judge();
  Staging staging;
  if (task_.data != nullptr) {
    auto known = known_values_.find({problem, zeroed});
    if (known == known_values_.end())
      known = known_values_.emplace(std::pair(problem, zeroed), task_.data->values(problem, zeroed)).first;
    values_[workload] = &known->second;
    staging = use_caller_values(plan, *task_.spec, known->second, zeroed);
  }
  if (!task_.has_caller_reference()) {
    const ReferenceSources sources = resolve_reference(*task_.spec, gpu, problem);
    if (sources.initializer && task_.data == nullptr) plan.initializer = build_(*sources.initializer);
    if (sources.reference && task_.settings.compare)
      fit(plan.reference.emplace(build_(*sources.reference)).job, workload);
  }
  const double limit_s =
      std::max(timing_thresholds.first_run_timeout_s, task_.settings.timeout_s.value_or(0));
  try {
    return worker_.prepare(workload, std::move(plan), std::move(staging), limit_s);
  } catch (const ReferenceFailed& failure) {
    if (task_.has_caller_reference() || task_.spec->reference.kind != Reference::Kind::Default) throw;
    throw InputError(std::string(failure.what()) +
                     ". The default configuration is the reference, because no other is given. "
                     "With --no-verify, candidates are timed without one");
  }
}

void WorkloadMaker::fit(Job& job, WorkloadId workload) const {
  if (task_.data != nullptr) use_caller_values(job, *task_.spec, *values_.at(workload));
}

}  // namespace warptune
