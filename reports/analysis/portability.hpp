#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// The result of one configuration on one GPU.
struct ConfigOnGpu {
  std::optional<std::size_t> row;  ///< The row in that GPU's study, or nothing if it was not tried there.
  /// Its time divided by that of the GPU's own winner, minus 1. It is nothing if there is no time.
  std::optional<double> loss;
};

/// Compares the winners of one kernel and problem across several GPUs.
struct Portability {
  std::vector<const Study*> gpus;
  /// matrix[a][b] is the result of the winner of gpus[a] when it runs on gpus[b].
  std::vector<std::vector<ConfigOnGpu>> matrix;
  /// The results, on each GPU, of the configuration whose worst loss is smallest. It is empty if no
  /// configuration was timed on all the GPUs.
  std::vector<ConfigOnGpu> compromise;
  std::string speed_finding, loss_finding;
};

/// Groups the studies that have a time by kernel, problem, cache mode and objective, and compares the GPUs in
/// each group that has several. Emulated or replayed times are never compared with real ones.
std::vector<Portability> portability(std::span<const Study> studies);

}  // namespace warptune::reports
