// For odd pitches, where a tile's rows start anywhere. Reads fetch the aligned 16-byte vectors that cover
// each row. Each output row's share of the tile is moved back to a multiple of WRITE_ALIGN bytes, so no two
// blocks write parts of one memory sector. That takes a few input rows from above the tile. Above the first
// row lie the last rows, one column to the left, because that is what comes before it in the output.
#pragma once

#include "../async_copy.cuh"
#include "tile.cuh"

constexpr int kVec = 16 / ELEMENT_BYTES;
constexpr int kHalo = WRITE_ALIGN / ELEMENT_BYTES;  // Rows above the tile.
constexpr int kRowVectors = TILE_COLS / kVec + 1;
constexpr int kInputStep = THREADS / kRowVectors;  // Rows that the block reads at once.
constexpr int kOutputLanes = TILE_ROWS / kVec;
constexpr int kOutputStep = THREADS / kOutputLanes;  // Columns that the block writes at once.
static_assert(TILE_ROWS % kHalo == 0 && TILE_COLS % kHalo == 0, "a shift must not depend on the tile");
static_assert(kOutputStep % kHalo == 0 && TILE_COLS % kOutputStep == 0, "nor on the pass");

/// Neighbouring threads read kVec rows apart; a vector of padding there gives them different banks.
__device__ __forceinline__ int row_slot(unsigned y) { return (y * kRowVectors + y / kVec) * kVec; }

extern "C" __global__ void __launch_bounds__(THREADS)
    transpose(Element* __restrict__ out, const Element* __restrict__ in, Index rows, Index cols,
              unsigned band) {
  Element* tile = dynamic_shared<Element>();
  const Corner corner = tile_corner(cols, band);
  const Index total = rows * cols;
  const Index top = corner.row - kHalo;
  const int width = count_before(cols, corner.col, TILE_COLS);
  const int end_y = count_before(rows, top, kHalo + TILE_ROWS);
  // Shifts are multiples of the greatest common divisor of rows and kHalo, so that many rows are never used.
  const int low_bits = static_cast<int>(rows % kHalo) | kHalo;
  const int first_y = low_bits & -low_bits;
  const Index wrap = corner.row == 0 ? total - 1 : 0;

  const int slot_x = threadIdx.x % kRowVectors * kVec;
  int y = threadIdx.x < kInputStep * kRowVectors ? first_y + threadIdx.x / kRowVectors : end_y;
#pragma unroll 1
  for (Index start = (top + y) * cols + corner.col; y < end_y; y += kInputStep, start += kInputStep * cols) {
    const Index row = y < kHalo ? start + wrap : start;
    const int x = slot_x - static_cast<unsigned>(row) % kVec;
    if (x >= width) continue;
    Element* to = tile + row_slot(y) + slot_x;
    if (row + x + kVec <= total) {
      start_copy<kVec, WIDE_FETCH>(to, in + row + x);
    } else {
      // The input ends inside this vector.
#pragma unroll 1
      for (int k = 0; row + x + k < total; ++k) to[k] = in[row + x + k];
    }
  }
  // The output may end inside a sector, which then belongs to no tile.
  const Index last = total / kHalo * kHalo + threadIdx.x;
  if (blockIdx.x == 0 && last < total) out[last] = in[(last - total + rows + 1) * cols - 1];

  // A thread's columns all have the same shift, so it works out its rows only once.
  const int first_x = threadIdx.x / kOutputLanes;
  const int lane = threadIdx.x % kOutputLanes;
  const int shift = first_x * static_cast<unsigned>(rows) % kHalo;
  const int out_y = kHalo - shift + lane * kVec;
  const Element* sources[kVec];
#pragma unroll
  for (int k = 0; k < kVec; ++k) {
    const unsigned from_y = out_y + k;
    const unsigned skew =
        from_y * static_cast<unsigned>(cols) + (from_y < kHalo ? static_cast<unsigned>(wrap) : 0);
    sources[k] = tile + row_slot(from_y) + skew % kVec + first_x;
  }
  wait_for_copies();
  __syncthreads();

  // A sector that the output row does not fill belongs to the next row.
  if (kHalo - shift + (lane * kVec / kHalo + 1) * kHalo > end_y) return;
  out += (corner.col + first_x) * rows + top + out_y;
#pragma unroll
  for (int right = 0; right < TILE_COLS; right += kOutputStep, out += kOutputStep * rows) {
    if (first_x + right >= width) break;
    Vector<Element, kVec> column;
#pragma unroll
    for (int k = 0; k < kVec; ++k) column.at[k] = sources[k][right];
    store(out, column);
  }
}
