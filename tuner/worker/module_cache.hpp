#pragma once

#include <deque>

#include "tuner/worker/device.hpp"

namespace warptune {

/// Keeps the latest modules loaded, for finals and for candidates that differ only in geometry.
class ModuleCache {
 public:
  explicit ModuleCache(Device& device) : device_(device) {}

  /// Returns the loaded module of an image. It may unload other modules, so no work may be queued.
  std::shared_ptr<Module> load(const Image& image);
  void forget_captures() {
    for (const auto& [hash, module] : modules_) module->forget_captures();
  }
  void clear() { modules_.clear(); }

 private:
  Device& device_;
  /// The modules with their hashes, oldest first.
  std::deque<std::pair<std::string, std::shared_ptr<Module>>> modules_;
};

}  // namespace warptune
