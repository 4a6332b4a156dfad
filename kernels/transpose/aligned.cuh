// For odd pitches, where a tile's rows start anywhere. Reads fetch the aligned 16-byte vectors that cover
// each row. Each output row's share of the tile is moved back to a multiple of WRITE_ALIGN bytes, so no two
// blocks write parts of one memory sector. That takes a few input rows from above the tile. Above the first
// row lie the last rows, one column to the left, because that is what comes before it in the output.
#pragma once

#include "../async_copy.cuh"
#include "tile.cuh"

constexpr int kHalo = WRITE_ALIGN / ELEMENT_BYTES;  // Rows above the tile.
constexpr int kOutputLanes = TILE_ROWS / kVec;
constexpr int kOutputStep = THREADS / kOutputLanes;  // Columns that the block writes at once.
static_assert(TILE_ROWS % kHalo == 0 && TILE_COLS % kHalo == 0, "a shift must not depend on the tile");
static_assert(kOutputStep % kHalo == 0 && TILE_COLS % kOutputStep == 0, "nor on the pass");

/// Returns how far an element lies after the start of an aligned vector.
__device__ __forceinline__ int skew_of(Index element) { return static_cast<unsigned>(element) % kVec; }

/// The tile and its halo in shared memory. The pitch has the same skew as the input's, so that aligned
/// vectors stay aligned. Neighbouring threads read kVec rows apart, and the padding gives them different
/// banks.
struct Staged {
  int pitch, halo_start;

  __device__ __forceinline__ int padding() const { return pitch % 2 == 0 ? kVec : 0; }

  __device__ __forceinline__ Element* row(unsigned y) const {
    return dynamic_shared<Element>() + (y < kHalo ? halo_start : kVec) + y * pitch + y / kVec * padding();
  }
};

/// Returns the first column that this thread writes. Within a vector, the element that a thread reads moves
/// on by 1 - rows * cols for each column. So a warp takes columns that are far enough apart to reach other
/// banks.
__device__ __forceinline__ int first_column(unsigned rows, unsigned cols) {
  const unsigned drift = (1 - rows * cols) | kPerBank;
  const unsigned spread = threadIdx.x / kOutputLanes % kVec * (kPerBank >> (__ffs(drift) - 1));
  return threadIdx.x / (kOutputLanes * kVec) * kVec + spread % kVec + spread / kVec;
}

/// The columns are divided evenly among `across` tiles of at most TILE_COLS, so the last one is not mostly
/// empty.
extern "C" __global__ void __launch_bounds__(THREADS)
    transpose(Element* __restrict__ out, const Element* __restrict__ in, Index rows, Index cols,
              unsigned band, unsigned across, int tile_width, unsigned pitch, unsigned row_vectors_inverse) {
  const Corner corner = tile_corner(across, band, tile_width);
  const Index total = rows * cols;
  const Index top = corner.row - kHalo;
  const int width = count_before(cols, corner.col, tile_width);
  const int end_y = count_before(rows, top, kHalo + TILE_ROWS);
  // Shifts are multiples of the greatest common divisor of rows and kHalo, so that many rows are never used.
  const int low_bits = static_cast<unsigned>(rows) % kHalo | kHalo;
  const int first_y = low_bits & -low_bits;
  const Index wrap = corner.row == 0 ? total - 1 : 0;
  // The tile's corner is a multiple of kVec in both directions, so only the wrap gives its first row a skew.
  const Staged staged{static_cast<int>(pitch), kVec - skew_of(-wrap)};

  const auto copy_rows = [&](int begin, int end) {
    const unsigned row_vectors = pitch / kVec;
    // A thread's rows are a multiple of kVec apart, so they all have the same skew.
    const unsigned row_step = max(quotient(THREADS / kVec, row_vectors_inverse), 1) * kVec;
    const int staged_step = row_step * pitch + row_step / kVec * staged.padding();
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < row_step * row_vectors; i += THREADS) {
      const int down = quotient(i, row_vectors_inverse);
      int y = begin + down;
      const Index row_start = (top + y) * cols + corner.col + (y < kHalo ? wrap : 0);
      const int x = (i - down * row_vectors) * kVec - skew_of(row_start);
      if (x >= width) continue;
      Index from = row_start + x;
      Element* to = staged.row(y) + x;
#pragma unroll 1
      for (; y < end && from <= total - kVec; y += row_step, from += row_step * cols, to += staged_step)
        start_copy<kVec, WIDE_FETCH>(to, in + from);
      // The input may end inside a vector.
#pragma unroll 1
      for (; y < end && from < total; ++from) *to++ = in[from];
    }
  };
  if (corner.row == 0) copy_rows(first_y, kHalo);
  copy_rows(corner.row == 0 ? kHalo : first_y, end_y);
  // The output may end inside a sector, which then belongs to no tile.
  if (blockIdx.x == 0) {
    const Index last = total / kHalo * kHalo + threadIdx.x;
    if (last < total) out[last] = in[(last - total + rows + 1) * cols - 1];
  }

  // A thread's columns all have the same shift, so it works out its rows only once.
  const int first_x = first_column(rows, cols);
  const int lane = threadIdx.x % kOutputLanes;
  const int shift = first_x * static_cast<unsigned>(rows) % kHalo;
  const int out_y = kHalo - shift + lane * kVec;
  wait_for_copies();
  __syncthreads();

  // A sector that the output row does not fill belongs to the next row.
  if (kHalo - shift + (lane * kVec / kHalo + 1) * kHalo > end_y) return;
  // The rows are evenly spaced, except for one gap after a multiple of kVec.
  const int before_gap = kVec - out_y % kVec;
  const Element* upper = staged.row(out_y) + first_x;
  const Element* lower = staged.row(out_y + kVec - 1) - (kVec - 1) * pitch + first_x;
  // Without any drift, all columns would use the same banks, so every other one starts with its second half.
  const int swap = NO_DRIFT ? first_x % 2 * kVec / 2 : 0;
  const Element* sources[kVec];
#pragma unroll
  for (int k = 0; k < kVec; ++k) sources[k] = ((k ^ swap) < before_gap ? upper : lower) + (k ^ swap) * pitch;
  out += (corner.col + first_x) * rows + top + out_y;
#pragma unroll
  for (int right = 0; right < TILE_COLS; right += kOutputStep, out += kOutputStep * rows) {
    if (right >= width - first_x) break;
    Vector<Element, kVec> column;
#pragma unroll
    for (int k = 0; k < kVec; ++k) column.at[k] = sources[k][right];
    if (swap != 0) column.bits = {column.bits.z, column.bits.w, column.bits.x, column.bits.y};
    store(out, column);
  }
}
