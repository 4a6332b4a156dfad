#include "tuner/tuning/fit_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/units.hpp"
#include "tuner/tuning/workload_plan.hpp"

namespace warptune {

Assignment fit_memory(Assignment assignment, const Gpu& gpu, std::int64_t free_bytes) {
  Task& task = assignment.task;
  const auto free = static_cast<double>(free_bytes);
  auto& dimensions = task.problem.dimensions;
  // Half is left for larger scratch arrays and whatever else the GPU is doing.
  while (assignment.may_shrink && !dimensions.empty() && memory_needed(task, gpu) > free / 2) {
    std::int64_t& largest =
        std::max_element(dimensions.begin(), dimensions.end(), [](const auto& a, const auto& b) {
          return a.second < b.second;
        })->second;
    if (largest < 4) break;
    // An odd size was chosen for being odd.
    largest = largest / 2 | largest % 2;
  }
  const double needed = memory_needed(task, gpu);
  if (needed <= free) return assignment;
  throw InputError(fmt::format(
      "{} at {} needs {} of GPU memory, with what verifying takes, but {} has {} free", task.spec->name,
      to_text(task.problem), format_bytes(needed), gpu.name, format_bytes(free)));
}

}  // namespace warptune
