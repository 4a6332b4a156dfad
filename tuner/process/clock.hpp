#pragma once

#include <chrono>

namespace warptune {

/// Returns the seconds on a clock that never jumps.
inline double steady_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace warptune
