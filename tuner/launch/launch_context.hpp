#pragma once

#include <map>

#include "tuner/driver/cuda_stream.hpp"
#include "tuner/launch/launch_plan.hpp"

namespace warptune {

/// The modules and scratch arrays that a launcher keeps in one CUDA context. That context must be current for
/// every call but the destructor.
class LaunchContext {
 public:
  LaunchContext(const Driver& driver, CUcontext handle);
  /// Waits for the context's work, and frees everything. The plans that it loaded must be destroyed first.
  ~LaunchContext();
  LaunchContext(const LaunchContext&) = delete;
  LaunchContext& operator=(const LaunchContext&) = delete;

  const Gpu& gpu() const { return gpu_; }

  /// Compiles and loads the plan's program, unless an earlier plan had the same one, and attaches the plan's
  /// job to it. `spec` must include the sources.
  void load(LaunchPlan& plan, const Spec& spec);

  /// Provides memory for each array that `parts` use and the caller did not pass. Each stream has its own.
  void assign_scratch(LaunchPlan& plan, unsigned parts, CUstream stream);

 private:
  struct LoadedProgram {
    Image image;
    std::shared_ptr<CudaModule> module;  ///< Null if compiling or loading has failed.
  };
  struct Scratch {
    CUdeviceptr address = 0;
    std::int64_t bytes = 0;
  };

  void free_scratch() noexcept;

  const Driver& driver_;
  CUcontext handle_;
  Gpu gpu_;
  std::map<std::string, LoadedProgram> programs_;
  std::map<std::pair<CUstream, std::size_t>, Scratch> scratch_;  ///< The arrays by stream and index.
};

}  // namespace warptune
