#pragma once

// Measuring on a GPU of this machine. From the top down: the evaluator in local_backend.cpp keeps the
// compilers and the GPU busy at once; CandidateRunner verifies and times one candidate at a time;
// WorkerClient replaces a worker process that was lost; and WorkerProcess exchanges messages with one such
// process.

#include "tuner/backend/backend.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune {

/// Returns at once, and opens the device in the background. `pool` must outlive the backend. Several backends
/// may share it, and GPUs of one architecture then share their compiles.
std::unique_ptr<GpuBackend> make_local_backend(int ordinal, CompilePool& pool,
                                               const InterruptCheck& interrupted, const Notice& notice);

/// Returns the GPUs that a worker sees. Throws Error, saying what to do, if there is none.
std::vector<DeviceInfo> list_devices();

}  // namespace warptune
