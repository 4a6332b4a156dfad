#pragma once

#include "tuner/backend/backend.hpp"
#include "tuner/backend/mpi/cluster.hpp"

namespace warptune {

/// Returns a backend for each rank but rank 0, which calls it. Those ranks must be in serve_backend. Their
/// errors are thrown here, with the rank's number. `cluster` must outlive the backends.
std::vector<std::unique_ptr<GpuBackend>> remote_backends(Cluster& cluster, const InterruptCheck& interrupted);

}  // namespace warptune
