#include "tuner/worker/module_cache.hpp"

#include "db/base/hash.hpp"
#include "tuner/compile/compile_protocol.hpp"

namespace warptune {

std::shared_ptr<Module> ModuleCache::load(const Image& image) {
  constexpr std::size_t max_modules = 512;
  std::string hash = hash_text(image.cubin + encode(image.kernels));
  for (const auto& [known, module] : modules_) {
    if (known == hash) return module;
  }
  if (modules_.size() == max_modules) modules_.pop_front();
  std::shared_ptr<Module> module;
  try {
    module = device_.load(image);
  } catch (const DeviceError& error) {
    // Modules with large __device__ arrays can fill the memory.
    if (error.kind() != DeviceError::Kind::OutOfMemory || modules_.empty()) throw;
    clear();
    module = device_.load(image);
  }
  return modules_.emplace_back(std::move(hash), module).second;
}

}  // namespace warptune
