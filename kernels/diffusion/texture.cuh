// A cell for each thread, and all five values through a 2D texture object, which also does the indexing.
#pragma once

#include "stencil.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    diffuse(Real* out, cudaTextureObject_t in, Index rows, Index cols, Real lambda) {
  const Cell corner = tile_corner<BLOCK_Y, BLOCK_X>(cols);
  const int row = corner.row + threadIdx.y;
  const int col = corner.col + threadIdx.x;
  if (row >= rows || col >= cols) return;
  const auto at = [&](int down, int right) { return tex2D<Real>(in, col + right, row + down); };
  const Real next = stepped(lambda, at(0, 0), at(-1, 0), at(1, 0), at(0, 1), at(0, -1));
  out[row * cols + col] = is_interior(row, col, rows, cols) ? next : at(0, 0);
}
