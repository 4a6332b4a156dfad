#pragma once

#include <map>

#include "tuner/driver/driver.hpp"

namespace warptune {

/// The texture objects of one context. Each is made once and kept, because queued work and graphs may use it.
class TextureObjects {
 public:
  explicit TextureObjects(const Driver& cuda) : cuda_(cuda) {}

  CUtexObject over(const Texture& texture, CUdeviceptr memory);

  /// Destroys all of them. Their context must be current, and idle.
  void clear();

 private:
  const Driver& cuda_;
  std::map<std::pair<CUdeviceptr, Texture>, CUtexObject> objects_;
};

}  // namespace warptune
