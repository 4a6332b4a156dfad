#include "tuner/tuning/fit_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/units.hpp"
#include "tuner/backend/workload_plan.hpp"
#include "tuner/finals/check_sizes.hpp"
#include "tuner/worker/workload.hpp"

namespace warptune {

double memory_needed(const Task& task, const Gpu& gpu) {
  const auto bytes_at = [&](const Problem& problem) {
    return workload_bytes(plan_workload(task, gpu, problem).buffers, task.settings.compare);
  };
  double check_bytes = 0;
  for (const Problem& size : check_sizes(*task.spec, gpu, task.problem, default_config(*task.spec)))
    check_bytes = std::max(check_bytes, bytes_at(size));
  return bytes_at(task.problem) + check_bytes;
}

PlannedTask fit_memory(PlannedTask planned, const Gpu& gpu, std::int64_t free_bytes) {
  Task& task = planned.task;
  // The lengths of the caller's arrays are not known yet.
  if (task.data != nullptr) return planned;
  const auto free = static_cast<double>(free_bytes);
  auto& dimensions = task.problem.dimensions;
  // Half of the memory is left for larger scratch arrays and for other users of the GPU.
  while (planned.may_shrink && !dimensions.empty() && memory_needed(task, gpu) > free / 2) {
    std::int64_t& largest =
        std::max_element(dimensions.begin(), dimensions.end(), [](const auto& a, const auto& b) {
          return a.second < b.second;
        })->second;
    if (largest < 4) break;
    // An odd size stays odd, because that is why the spec lists it.
    largest = largest / 2 | largest % 2;
  }
  const double needed = memory_needed(task, gpu);
  if (needed <= free) return planned;
  throw InputError(fmt::format("tuning needs {} of GPU memory, with what verifying takes, but {} has {} free",
                               format_bytes(needed), gpu.name, format_bytes(free)));
}

}  // namespace warptune
