#pragma once

#include <functional>
#include <future>
#include <memory>
#include <stop_token>

#include "tuner/compile/cache.hpp"
#include "tuner/compile/compile_protocol.hpp"

// This folder turns a Program (sources, macros and options) into an Image (CUBIN and kernel signatures).
//
// - CompilePool is the entry point. Each of its threads looks in the CompileCache, and after a miss asks its
//   own CompilerProcess.
// - A CompilerProcess runs the helper program warptune-compiler, whose sources are in nvrtc/. NVRTC runs in
//   other processes because it does not scale over threads, and may crash or never end.
// - cache_key.hpp names the cache's entries, and lets the launch library find one without a helper.
// - cuda_installations.hpp finds the toolkits and the driver's version, from which a helper chooses NVRTC.
// - signature.hpp compares a Job's arguments with the signatures in an Image.
//
// A failure is cached only if it is the program's: never one that is `inconclusive` or `timed_out`.
//
// CompilePool and CompileCache may be called from any thread. A CompilerProcess is for one thread.

namespace warptune {

/// Compiles programs in helper processes, several at a time, through the cache.
class CompilePool {
 public:
  using Future = std::shared_future<Compiled>;

  static constexpr double default_limit_s = 60;

  /// If `jobs` is zero, default_jobs chooses it from the usable processors. `limit_s` is the timeout per
  /// compile. The helpers start at once, in the background.
  explicit CompilePool(int jobs, double limit_s = default_limit_s,
                       CompileCache cache = CompileCache::from_environment());
  /// Kills the helpers without waiting for their work.
  ~CompilePool();

  /// Returns one job per processor, up to a maximum.
  static int default_jobs(int processors);

  int jobs() const;
  double limit_s() const;

  /// Waits for the first helper. Throws Error if NVRTC cannot be loaded.
  const CompilerInfo& info() const;

  /// Throws Error, with the versions and what to do, if this NVRTC cannot compile for the architecture.
  void require_arch(int arch) const;

  /// Throws Error, saying what to install, if this NVRTC is too new for the driver to load its machine code.
  void require_loadable() const;

  /// Queues a compile and returns at once. `done` is called on a thread of the pool with a ready future,
  /// which throws Error if there is no compiler. Equal programs in flight are compiled once. If `cancel` is
  /// set before the compile starts, it is dropped and `done` is not called.
  void submit(Program program, std::stop_token cancel, std::function<void(const Future&)> done);

  /// Queues a compile ahead of everything that `submit` has queued.
  Future compile(Program program);

  /// Queues a compile that only fills the cache. It starts when nothing else is queued, and such compiles
  /// leave one job free. From the first `submit` on, they leave a quarter of the jobs free.
  void compile_ahead(Program program);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warptune
