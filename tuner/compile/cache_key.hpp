#pragma once

#include <future>
#include <optional>
#include <string>

#include "tuner/compile/cache.hpp"
#include "tuner/compile/compile_protocol.hpp"

namespace warptune {

/// Names the cache entries of one compiler. Threads may share it.
class CacheKeys {
 public:
  explicit CacheKeys(const CompilerInfo& compiler);

  /// Returns a key that covers the compiler and the program, and the CUDA headers if the program may read
  /// any.
  std::string of(const Program& program) const;

 private:
  std::string identity_;
  std::shared_future<std::string> headers_hash_;  ///< The first program that needs it computes it.
};

/// Returns the entry under the key. An entry of another version of warptune is a miss.
template <class Entry>
std::optional<Entry> find_entry(const CompileCache& cache, const std::string& key) try {
  const std::optional<std::string> bytes = cache.find(key);
  return bytes ? std::optional(decode<Entry>(*bytes)) : std::nullopt;
} catch (const VersionMismatch&) {
  return std::nullopt;
}

/// Keeps in the cache which NVRTC a helper chose, so that a later process can find its entries without a
/// helper. The record holds only while the helper, the driver's version and every file that may be NVRTC stay
/// the same.
class RememberedCompiler {
 public:
  /// Examines the machine. Construct it before starting the helper whose choice it will remember.
  explicit RememberedCompiler(CompileCache cache);

  /// Returns the program's image if the compiler is remembered, and the cache has the image.
  std::optional<Image> cached_image(const Program& program) const;

  void remember(const CompilerInfo& compiler) const;

 private:
  CompileCache cache_;
  std::optional<std::string> key_;  ///< Empty if a helper's choice cannot be foreseen.
};

}  // namespace warptune
