#pragma once

#include <functional>
#include <string>

#include "tuner/process/file_descriptor.hpp"

namespace warptune {

/// Keeps the tuners of all users of a machine from working on one card or MIG slice at the same moment. The
/// system releases it when its holder dies. If no lock file can be made or locked, locking does nothing.
class GpuLock {
 public:
  /// `on_wait` is called before waiting for another holder.
  GpuLock(const std::string& uuid, std::function<void()> on_wait);

  void lock();
  void unlock();

 private:
  FileDescriptor file_;
  std::function<void()> on_wait_;
};

}  // namespace warptune
