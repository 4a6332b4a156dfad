#pragma once

#include "tuner/backend/backend.hpp"
#include "tuner/backend/mpi/cluster.hpp"

namespace warptune {

/// Makes a rank's own backend. The check that it is given also becomes true when rank 0 has left.
using BackendFactory = std::function<std::unique_ptr<GpuBackend>(const InterruptCheck&)>;

/// Makes a backend and serves rank 0's requests with it, until rank 0 leaves. Every other rank calls it. All
/// errors go to rank 0, which reports them and sets the exit status.
void serve_backend(Cluster& cluster, const BackendFactory& make, const InterruptCheck& interrupted);

/// Returns the device ordinal of a rank: its index on its machine, modulo the number of GPUs that it sees. A
/// batch system may show each rank only its own GPU.
int device_for(const RankPlacement& placement);

/// Returns a rank's share of `processors`, the number that it may run on.
int processors_for(const RankPlacement& placement, int processors);

}  // namespace warptune
