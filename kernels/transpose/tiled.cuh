// The textbook transpose. A tile in shared memory lets both the reads and the writes run along rows; padding
// or a swizzle spreads the tile's columns over the banks.
#pragma once

#include "tile.cuh"

constexpr int kThreads = TILE_COLS / VEC * BLOCK_ROWS;
constexpr int kPasses = TILE_ROWS / BLOCK_ROWS;
constexpr int kOutputLanes = TILE_ROWS / VEC;  // Threads along a row of the output.
static_assert(TILE_ROWS % BLOCK_ROWS == 0 && kThreads % kOutputLanes == 0, "the block must cover whole rows");

__device__ __forceinline__ int tile_slot(int y, int x) {
  return y * (TILE_COLS + PAD) + (SWIZZLE ? x ^ (y / VEC * kPerBank % TILE_COLS) : x);
}

extern "C" __global__ void __launch_bounds__(kThreads)
    transpose(Element* __restrict__ out, const Element* __restrict__ in, Index rows, Index cols,
              unsigned band) {
  __shared__ Element tile[TILE_ROWS * (TILE_COLS + PAD)];
  const Corner corner = tile_corner(cols, band);
  const int height = count_before(rows, corner.row, TILE_ROWS);
  const int width = count_before(cols, corner.col, TILE_COLS);

  const int in_x = threadIdx.x * VEC;
  const int in_y = threadIdx.y;
  in += (corner.row + in_y) * cols + corner.col + in_x;
  Vector<Element, VEC> loaded[kPasses] = {};
#pragma unroll
  for (int pass = 0; pass < kPasses; ++pass) {
    if (in_y + pass * BLOCK_ROWS < height && in_x < width) loaded[pass] = load<VEC>(in);
    in += BLOCK_ROWS * cols;
  }
#pragma unroll
  for (int pass = 0; pass < kPasses; ++pass) {
#pragma unroll
    for (int k = 0; k < VEC; ++k) tile[tile_slot(in_y + pass * BLOCK_ROWS, in_x + k)] = loaded[pass].at[k];
  }
  __syncthreads();

  const unsigned thread = threadIdx.y * (TILE_COLS / VEC) + threadIdx.x;
  const int out_y = thread % kOutputLanes * VEC;
  const int out_x = thread / kOutputLanes;
  out += (corner.col + out_x) * rows + corner.row + out_y;
#pragma unroll
  for (int pass = 0; pass < kPasses; ++pass) {
    const int right = pass * (kThreads / kOutputLanes);
    Vector<Element, VEC> column;
#pragma unroll
    for (int k = 0; k < VEC; ++k) column.at[k] = tile[tile_slot(out_y + k, out_x + right)];
    if (out_x + right < width && out_y < height) store(out, column);
    out += kThreads / kOutputLanes * rows;
  }
}
