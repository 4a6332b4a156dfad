#pragma once

#include <string>
#include <tuple>

#include "db/model/gpu.hpp"
#include "db/model/problem.hpp"

namespace warptune {

/// One kernel on one model of GPU at one size. Runs, results and winners are grouped by it.
struct TuningKey {
  std::string kernel;
  Gpu gpu;
  Problem problem;

  friend bool operator==(const TuningKey&, const TuningKey&) = default;
  friend bool operator<(const TuningKey& a, const TuningKey& b) {
    return std::tie(a.kernel, a.gpu.name, a.gpu.arch, a.gpu.sm_count, a.problem) <
           std::tie(b.kernel, b.gpu.name, b.gpu.arch, b.gpu.sm_count, b.problem);
  }
};

}  // namespace warptune
