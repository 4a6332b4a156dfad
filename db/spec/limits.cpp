// The limits that a GPU puts on a launch.
#include <fmt/core.h>

#include <algorithm>

#include "db/spec/job.hpp"

namespace warptune {
namespace {

std::optional<std::string> broken_attribute(const Step& step, const Gpu& gpu) {
  constexpr int first_arch_with_clusters = 90;
  constexpr std::int64_t largest_cluster = 16;
  const LaunchAttributes& attributes = step.attributes;
  if ((attributes.has_cluster() || attributes.dependent) && gpu.arch < first_arch_with_clusters)
    return fmt::format("{} needs sm_90 or later", attributes.dependent ? "a dependent launch" : "a cluster");
  std::int64_t blocks = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t size = attributes.cluster[axis];
    blocks *= std::clamp<std::int64_t>(size, 0, largest_cluster + 1);
    if (blocks < 1 || blocks > largest_cluster)
      return fmt::format("a cluster must have 1 to {} blocks", largest_cluster);
    if (step.grid[axis] % size != 0 && (axis > 0 || !attributes.fit_grid))
      return fmt::format("grid {} is {}, which is no multiple of the cluster's {}", "xyz"[axis],
                         step.grid[axis], size);
  }
  if (attributes.carveout && (*attributes.carveout < -1 || *attributes.carveout > 100))
    return fmt::format("the carve-out is {}, outside 0 to 100 percent", *attributes.carveout);
  return std::nullopt;
}

std::optional<std::string> broken_limit(const Step& step, const Gpu& gpu) {
  constexpr Extent largest_block{1024, 1024, 64};
  constexpr Extent largest_grid{2147483647, 65535, 65535};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (step.block[axis] < 1 || step.block[axis] > largest_block[axis]) {
      return fmt::format("block {} is {}, outside 1 to {}", "xyz"[axis], step.block[axis],
                         largest_block[axis]);
    }
    if (step.grid[axis] < 1 || step.grid[axis] > largest_grid[axis]) {
      return fmt::format("grid {} is {}, outside 1 to {}", "xyz"[axis], step.grid[axis], largest_grid[axis]);
    }
  }
  const std::int64_t threads = step.block[0] * step.block[1] * step.block[2];
  if (threads > largest_block[0])
    return fmt::format("a block has {} threads, over the limit of 1024", threads);
  if (step.shared_bytes < 0 || step.shared_bytes > gpu.shared_bytes) {
    return fmt::format("a block needs {} bytes of shared memory, and the GPU allows {}", step.shared_bytes,
                       gpu.shared_bytes);
  }
  return broken_attribute(step, gpu);
}

}  // namespace

std::optional<std::string> broken_limit(const Job& job, const Gpu& gpu) {
  for (const Step* step : job.steps()) {
    if (auto why = broken_limit(*step, gpu)) return why;
  }
  return std::nullopt;
}

}  // namespace warptune
