// Kernels that are right only if they are launched with the attribute that they need.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// Each block reads the shared memory of the next one in its cluster of four.
__global__ void from_neighbour(float* out) {
  __shared__ float own;
  const cg::cluster_group cluster = cg::this_cluster();
  own = blockIdx.x;
  cluster.sync();
  out[blockIdx.x] = *cluster.map_shared_rank(&own, (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();
}

// All blocks count themselves before any reads the count.
__global__ void after_grid_barrier(float* out, int* arrived) {
  if (threadIdx.x == 0) atomicAdd(arrived, 1);
  cg::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x < 8) out[threadIdx.x] = *arrived == gridDim.x && gridDim.x > 8;
}

__global__ void produce(int* value) {
  asm volatile("griddepcontrol.launch_dependents;");
  __nanosleep(20000);
  *value = 1;
}

__global__ void consume(float* out, const int* value) {
  if (WAITS) asm volatile("griddepcontrol.wait;" ::: "memory");
  out[threadIdx.x] = *static_cast<const volatile int*>(value);
}
