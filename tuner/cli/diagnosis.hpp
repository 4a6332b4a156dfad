#pragma once

#include <string>
#include <vector>

namespace warptune {

/// What `warptune doctor` found of one part of the machine.
struct Diagnosis {
  enum class State {
    Ok,
    Absent,   ///< An optional part is missing.
    Warning,  ///< Some kernels cannot be tuned, or tuning is slower.
    Problem   ///< `warptune tune` would fail.
  };
  std::string part;
  State state = State::Ok;
  std::string found;
  std::string advice;  ///< What to do. It is empty if the state is Ok.
};

/// Examines the driver, the GPUs, NVRTC and its headers, nvcc, CUPTI, the databases and the compile cache. It
/// creates no file, and reports a failure as a Diagnosis. `database` is the value of --db.
std::vector<Diagnosis> diagnose_machine(const std::string& database);

}  // namespace warptune
