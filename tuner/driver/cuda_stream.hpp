#pragma once

#include <map>
#include <memory>

#include "tuner/compile/program.hpp"
#include "tuner/driver/driver.hpp"
#include "tuner/driver/stream.hpp"

// Module and Stream in the current CUDA context. Both report failures through Driver::check, and the Driver
// must outlive them.

namespace warptune {

class CudaModule final : public Module {
 public:
  CudaModule(const Driver& cuda, const Image& image);

  void* function(const std::string& kernel, std::int64_t shared_bytes) override;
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

  const Driver& cuda_;
  std::unique_ptr<CUmod_st, CUresult (*)(CUmodule)> module_;
  std::map<std::string, Function> functions_;
  std::map<std::string, std::string> symbols_;
};

/// Queues work on a CUDA stream that it does not own. Constructing one makes no driver call.
class CudaStream final : public Stream {
 public:
  CudaStream(const Driver& cuda, CUstream stream) : cuda_(cuda), stream_(stream) {}

  void launch(const KernelLaunch& launch, std::span<void*> arguments) override;
  void copy(DevicePointer to, DevicePointer from, std::int64_t bytes) override;
  EncodedTensorMap encode(const TensorMap& map, DevicePointer memory) override;

 private:
  const Driver& cuda_;
  CUstream stream_;
};

}  // namespace warptune
