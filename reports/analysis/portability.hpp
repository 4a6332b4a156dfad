#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// What one configuration does on one GPU.
struct ConfigOnGpu {
  std::optional<std::size_t> row;  ///< In that GPU's study. Nothing if it was never tried there.
  std::optional<double>
      loss;  ///< Its time over that of the GPU's own winner, less 1. Nothing without a time.
};

/// One kernel and problem on several GPUs.
struct Portability {
  std::vector<const Study*> gpus;
  /// matrix[a][b] is the winner of gpus[a] on gpus[b].
  std::vector<std::vector<ConfigOnGpu>> matrix;
  /// On each GPU, the configuration with the smallest worst loss among those timed on all. May be empty.
  std::vector<ConfigOnGpu> compromise;
  std::string speed_finding, loss_finding;
};

/// Groups the studies that have a time by kernel, problem, cache mode and objective. Emulated or replayed
/// times are never set against real ones. Groups of one are left out.
std::vector<Portability> portability(std::span<const Study> studies);

}  // namespace warptune::reports
