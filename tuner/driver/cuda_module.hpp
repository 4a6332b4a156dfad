#pragma once

#include <map>
#include <memory>

#include "tuner/driver/driver.hpp"
#include "tuner/driver/shared_library.hpp"
#include "tuner/driver/stream.hpp"

namespace warptune {

/// An image in the current CUDA context. It reports failures through Driver::check, and the Driver must
/// outlive it. The kernels of a shared library are loaded by that library's CUDA runtime.
class CudaModule final : public Module {
 public:
  CudaModule(const Driver& cuda, const Image& image);

  void* function(const std::string& kernel, std::int64_t shared_bytes) override;
  void fit(KernelLaunch& launch) override;
  void forget_captures() override;
  std::pair<DevicePointer, std::int64_t> symbol(const std::string& name) override;

  /// Keeps the destructor from unloading the module. Call it when the module's context is already gone.
  void abandon() {
    module_.get_deleter() = [](CUmodule /*module*/) { return CUDA_SUCCESS; };
  }

 private:
  struct Function {
    CUfunction handle = nullptr;
    std::int64_t allowed_shared_bytes = 0;
  };

  void load_library(const Image& image);
  std::int64_t resident_blocks(const KernelLaunch& launch) const;

  const Driver& cuda_;
  std::unique_ptr<CUmod_st, CUresult (*)(CUmodule)> module_;
  std::optional<SharedLibrary> library_;
  std::map<std::string, Function> functions_;
  std::map<std::string, std::string> symbols_;
};

}  // namespace warptune
