#pragma once

#include "tuner/backend/caller_data.hpp"
#include "tuner/backend/local/worker_process.hpp"

namespace warptune {

/// Copies the caller's arrays into a worker's staging memory. Arrays on the GPU stay there, if the worker can
/// share its memory. Any others go through the channel. It throws the same exceptions as WorkerProcess::call.
void send_staging(WorkerProcess& worker, WorkloadId workload, const Staging& staging, int ordinal);

}  // namespace warptune
