#pragma once

#include <cstdint>
#include <string>

namespace warptune {

/// A model of GPU. Its identity is name, architecture and SM count; the rest follows from them.
struct Gpu {
  std::string name;
  int arch = 0;      ///< Compute capability times ten: 90. Zero if unknown, as for imported results.
  int sm_count = 0;  ///< Zero if unknown.
  std::int64_t shared_bytes = std::int64_t{48} * 1024;  ///< The maximum that one block can opt in to.
  std::int64_t l2_bytes = 0;

  friend bool operator==(const Gpu& a, const Gpu& b) {
    return a.name == b.name && a.arch == b.arch && a.sm_count == b.sm_count;
  }
};

/// Returns a GPU to assume when there is no device: the documented shared memory of its architecture, 100 SMs
/// and 32 MiB of L2.
Gpu typical_gpu(int arch);

}  // namespace warptune
