#pragma once

#include <span>
#include <string>

#include "tests/cpu_device/prelude/abi.hpp"

namespace warptune::testing {

/// A shared object from compile_for_host, loaded. Like modules on a GPU, two of them share no variables.
class HostLibrary {
 public:
  /// Throws DeviceError (Refused) if the object cannot be loaded.
  explicit HostLibrary(const std::string& object);
  ~HostLibrary();
  HostLibrary(const HostLibrary&) = delete;
  HostLibrary& operator=(const HostLibrary&) = delete;

  const warptune_cpu::Exports& exports() const { return *exports_; }

  /// Returns the `__shared__` variables of all of its kernels, for the calling system thread.
  std::span<unsigned char> static_shared() const;

 private:
  int file_ = -1;
  std::string path_;
  void* handle_ = nullptr;
  const warptune_cpu::Exports* exports_ = nullptr;
};

}  // namespace warptune::testing
