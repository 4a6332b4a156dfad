// From sm_90 on, the copy engine moves a whole tile each way and clips it at the edges. Threads only
// transpose it in place, a square each.
#pragma once

#include "../async_copy.cuh"
#include "square.cuh"

struct __align__(64) TensorMap {
  unsigned long long opaque[16];
};

constexpr int kDown = TILE_ROWS / kVec;  // Squares in a tile.
constexpr int kAcross = TILE_COLS / kVec;
constexpr int kSquares = kDown * kAcross / THREADS;  // For each thread.
constexpr int kTileBytes = TILE_ROWS * TILE_COLS * ELEMENT_BYTES;
static_assert(kSquares > 0 && THREADS % kAcross == 0, "the block must cover whole rows");

__device__ __forceinline__ void start_tile_load(Element* tile, const TensorMap& map, int x, int y,
                                                ArrivalBarrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
      "[%4];" ::"r"(shared_address(tile)),
      "l"(&map), "r"(x), "r"(y), "r"(shared_address(&barrier))
      : "memory");
}

/// Returns once the tile has been read, so that the block may end.
__device__ __forceinline__ void store_tile(const TensorMap& map, int x, int y, const Element* tile) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&map),
               "r"(x), "r"(y), "r"(shared_address(tile))
               : "memory");
  asm volatile("cp.async.bulk.commit_group;");
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

extern "C" __global__ void __launch_bounds__(THREADS)
    transpose(const __grid_constant__ TensorMap out, const __grid_constant__ TensorMap in, Index cols,
              unsigned band) {
  Element* tile = dynamic_shared<Element>();
  auto& barrier = *reinterpret_cast<ArrivalBarrier*>(tile + TILE_ROWS * TILE_COLS);
  const Corner corner = tile_corner(cols, band);
  if (threadIdx.x == 0) {
    barrier.expect(kTileBytes);
    start_tile_load(tile, in, corner.col, corner.row, barrier);
  }
  __syncthreads();
  barrier.wait();

  // Neighbouring threads take squares along a diagonal, which lie in different banks before and after.
  const int x = threadIdx.x % kAcross * kVec;
  const auto y_of = [](int s) {
    return ((s * THREADS + threadIdx.x) / kAcross + threadIdx.x % kAcross) % kDown * kVec;
  };
  Square<kVec> squares[kSquares];
#pragma unroll
  for (int s = 0; s < kSquares; ++s) {
#pragma unroll
    for (int k = 0; k < kVec; ++k)
      squares[s].row[k] = load_shared<kVec>(tile + (y_of(s) + k) * TILE_COLS + x);
  }
  __syncthreads();
#pragma unroll
  for (int s = 0; s < kSquares; ++s) {
#pragma unroll
    for (int k = 0; k < kVec; ++k)
      store_shared(tile + (x + k) * TILE_ROWS + y_of(s), column_of(squares[s], k));
  }
  // The copy engine sees ordinary stores only after this fence.
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) store_tile(out, corner.row, corner.col, tile);
}
