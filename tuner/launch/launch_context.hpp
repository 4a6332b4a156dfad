#pragma once

#include <list>
#include <map>

#include "tuner/driver/cuda_module.hpp"
#include "tuner/driver/cuda_stream.hpp"
#include "tuner/launch/launch_plan.hpp"
#include "tuner/launch/stream_order.hpp"

namespace warptune {

/// The modules and scratch arrays that a launcher keeps in one CUDA context. That context must be current for
/// every call but the destructor.
///
/// Launches that may overlap must not share what they write. Each stream, and each stream of each captured
/// graph, therefore has a Workspace with its own scratch arrays and its own copy of each module with symbols.
class LaunchContext {
 public:
  LaunchContext(const Driver& driver, CUcontext handle);
  /// Waits for the context's work, and frees everything. The plans that it loaded must be destroyed first.
  ~LaunchContext();
  LaunchContext(const LaunchContext&) = delete;
  LaunchContext& operator=(const LaunchContext&) = delete;

  const Gpu& gpu() const { return gpu_; }

  TextureObjects& textures() { return textures_; }

  /// Gives the plan its image, unless it has one. `spec` must include the sources.
  void compile(LaunchPlan& plan, const Spec& spec);

  /// Makes the plan's job ready to be queued on `stream`. It compiles and loads the program, unless an
  /// earlier plan had the same one, and provides memory for each array that `parts` use and the caller did
  /// not pass. `spec` must include the sources.
  void prepare(LaunchPlan& plan, const Spec& spec, unsigned parts, CUstream stream);

 private:
  using Modules = std::map<const Image*, std::shared_ptr<CudaModule>>;
  struct Scratch {
    CUdeviceptr address = 0;
    std::int64_t bytes = 0;
  };
  struct Workspace {
    bool is_captured = false;
    Modules modules;
    std::map<std::size_t, Scratch> scratch;  ///< The arrays by their index in the job.
    std::vector<CUdeviceptr> outgrown;       ///< Earlier scratch arrays, which the graph still uses.
  };

  const Image& image_for(const Choice& choice, const Spec& spec);
  void attach(LaunchPlan& plan, Modules& modules);
  Workspace& workspace_for(CUstream stream);
  void grow(Workspace& workspace, Scratch& scratch, std::int64_t bytes, CUstream stream);

  const Driver& driver_;
  CUcontext handle_;
  Gpu gpu_;
  TextureObjects textures_{driver_};
  std::map<std::string, Image> images_;
  Modules shared_modules_;  ///< Those without symbols.
  std::list<Workspace> workspaces_;
  std::map<SequenceId, Workspace*> assigned_;
  std::vector<Workspace*> idle_;       ///< These have no stream, and no work uses them.
  std::size_t stream_workspaces_ = 0;  ///< The number of workspaces that are not those of graphs.
};

}  // namespace warptune
