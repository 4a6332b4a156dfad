// For odd pitches, where a tile's rows start anywhere. Reads fetch the aligned 16-byte vectors that cover
// each row. Each output row's share of the tile is moved back to a multiple of WRITE_ALIGN bytes, so no two
// blocks write parts of one memory sector. That takes a few input rows from above the tile. Above the first
// row lie the last rows, one column to the left, because that is what comes before it in the output.
#pragma once

#include "../async_copy.cuh"
#include "tile.cuh"

constexpr int kHalo = WRITE_ALIGN / ELEMENT_BYTES;  // Rows above the tile.
constexpr int kRowVectors = TILE_COLS / kVec + 1;
// A thread reads rows that are this far apart. It is a multiple of kVec, so they all have the same skew.
constexpr int kInputStep = THREADS > TILE_COLS ? THREADS / TILE_COLS* kVec : kVec;
constexpr int kOutputLanes = TILE_ROWS / kVec;
constexpr int kOutputStep = THREADS / kOutputLanes;  // Columns that the block writes at once.
static_assert(TILE_ROWS % kHalo == 0 && TILE_COLS % kHalo == 0, "a shift must not depend on the tile");
static_assert(kOutputStep % kHalo == 0 && TILE_COLS % kOutputStep == 0, "nor on the pass");

/// Neighbouring threads read kVec rows apart; a vector of padding there gives them different banks.
__device__ __forceinline__ int row_slot(unsigned y) { return (y * kRowVectors + y / kVec) * kVec; }

/// A row keeps its skew in shared memory: how far it starts after an aligned vector.
__device__ __forceinline__ int skew_of(Index start) { return static_cast<unsigned>(start) % kVec; }

/// Returns the first column that this thread writes. Within a vector, the element that a thread reads moves
/// on by 1 - rows * cols for each column. So a warp takes columns that are far enough apart to reach other
/// banks.
__device__ __forceinline__ int first_column(unsigned rows, unsigned cols) {
  const unsigned drift = (1 - rows * cols) | kPerBank;
  const unsigned spread = threadIdx.x / kOutputLanes % kVec * (kPerBank >> (__ffs(drift) - 1));
  return threadIdx.x / (kOutputLanes * kVec) * kVec + spread % kVec + spread / kVec;
}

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
  const auto row_start = [&](int y) { return (top + y) * cols + corner.col + (y < kHalo ? wrap : 0); };

  const auto copy_rows = [&](int begin, int end) {
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < kInputStep * kRowVectors; i += THREADS) {
      int y = begin + i / kRowVectors;
      const int slot_x = i % kRowVectors * kVec;
      const int x = slot_x - skew_of(row_start(y));
      if (x >= width) continue;
      Index from = row_start(y) + x;
      Element* to = tile + row_slot(y) + slot_x;
#pragma unroll 1
      for (; y < end && from <= total - kVec;
           y += kInputStep, from += kInputStep * cols, to += row_slot(kInputStep))
        start_copy<kVec, WIDE_FETCH>(to, in + from);
      // The input may end inside a vector.
#pragma unroll 1
      for (; y < end && from < total; ++from) *to++ = in[from];
    }
  };
  if (corner.row == 0) copy_rows(first_y, kHalo);
  copy_rows(corner.row == 0 ? kHalo : first_y, end_y);
  // The output may end inside a sector, which then belongs to no tile.
  const Index last = total / kHalo * kHalo + threadIdx.x;
  if (blockIdx.x == 0 && last < total) out[last] = in[(last - total + rows + 1) * cols - 1];

  // A thread's columns all have the same shift, so it works out its rows only once.
  const int first_x = first_column(rows, cols);
  const int lane = threadIdx.x % kOutputLanes;
  const int shift = first_x * static_cast<unsigned>(rows) % kHalo;
  const int out_y = kHalo - shift + lane * kVec;
  // Without any drift, all columns would use the same banks, so every other one starts with its second half.
  const int swap = NO_DRIFT ? first_x % 2 * kVec / 2 : 0;
  const Element* sources[kVec];
#pragma unroll
  for (int k = 0; k < kVec; ++k) {
    const int y = out_y + (k ^ swap);
    sources[k] = tile + row_slot(y) + skew_of(row_start(y)) + first_x;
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
    if (swap != 0) column.bits = {column.bits.z, column.bits.w, column.bits.x, column.bits.y};
    store(out, column);
  }
}
