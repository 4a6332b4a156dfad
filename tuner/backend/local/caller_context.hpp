#pragma once

#include "tuner/driver/driver.hpp"

namespace warptune {

/// Returns whether this process has a primary context on a GPU. It neither loads nor starts the driver.
bool has_primary_context(int ordinal);

/// Makes a GPU's primary context, where the caller's arrays are, current on this thread for its own lifetime.
/// It first waits for the work that is queued there, which may still be writing those arrays. Throws Error.
class CallerContext {
 public:
  explicit CallerContext(int ordinal);
  ~CallerContext();
  CallerContext(const CallerContext&) = delete;
  CallerContext& operator=(const CallerContext&) = delete;

  const Driver& driver() const { return driver_; }

  /// Copies between any two places in host or device memory, and waits for that.
  void copy(void* to, const void* from, std::int64_t bytes) const;

 private:
  void leave() noexcept;

  Driver driver_;
  CUdevice device_ = 0;
  CUcontext before_ = nullptr;
};

}  // namespace warptune
