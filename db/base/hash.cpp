#include "db/base/hash.hpp"

#include <fmt/core.h>

#include <random>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace warptune {

std::string hash_text(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string random_id() {
  std::random_device random("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace warptune
