// Up to STAGES steps for one pass over memory. Each warp streams down its own strip of the grid, with no
// barrier. Strips overlap by as many cells as there are steps.
#pragma once

#include "../async_copy.cuh"
#include "pipeline.cuh"

constexpr int kVectors = COLUMNS / VEC;  // For a thread and row.
constexpr int kHalo = (STAGES + VEC - 1) / VEC * VEC;
constexpr int kStripCols = kWarpThreads * COLUMNS - 2 * kHalo;
static_assert(kStripCols > 0 && COLUMNS % VEC == 0, "a strip needs whole vectors between its halos");

// Left to itself, the compiler would spill a deep pipeline to keep more warps resident.
constexpr int kRegisters = (2 * STAGES + 4) * COLUMNS * sizeof(Real) / 4 + 48;
constexpr int kResidentWarps = kRegisters <= 128 ? 16 : kRegisters <= 168 ? 12 : 8;

/// Feeds a thread its cells, row after row. They wait in a ring in shared memory, because the pipeline needs
/// the registers. A thread reads only what it copied itself.
class RowReader {
 public:
  /// `from` is the thread's first cell, in column `col`. Cells beside the grid read as zero, and rows after
  /// the first `rows` as anything.
  __device__ __forceinline__ RowReader(const Real* from, Index col, Index cols, int rows)
      : from_(from), cols_(cols), rows_(rows) {
#pragma unroll
    for (int v = 0; v < kVectors; ++v) inside_[v] = col + v * VEC >= 0 && col + v * VEC < cols;
#pragma unroll 1
    for (int y = 0; y < AHEAD; ++y) {
#pragma unroll
      for (int v = 0; v < kVectors; ++v) {
        if (!inside_[v]) store_shared(slot(y, v), Vector<Real, VEC>{});
      }
      if (y > 0) request();
    }
  }

  __device__ __forceinline__ Row next() {
    request();
    wait_for_groups<AHEAD - 1>();
    Row row;
#pragma unroll
    for (int v = 0; v < kVectors; ++v) {
      // The slot that the next request will fill holds the oldest row.
      const auto vector = load_shared<VEC>(slot(requested_, v));
#pragma unroll
      for (int x = 0; x < VEC; ++x) row.at[v * VEC + x] = vector.at[x];
    }
    return row;
  }

 private:
  __device__ __forceinline__ static Real* slot(unsigned y, int v) {
    return dynamic_shared<Real>() + ((y % AHEAD * kVectors + v) * kWarpThreads + threadIdx.x) * VEC;
  }

  __device__ __forceinline__ void request() {
#pragma unroll
    for (int v = 0; v < kVectors; ++v) {
      if (inside_[v] && requested_ < rows_) start_copy<VEC>(slot(requested_, v), from_ + v * VEC);
    }
    end_copy_group();
    from_ += cols_;
    ++requested_;
  }

  const Real* from_;
  Index cols_;
  int rows_;
  int requested_ = 0;
  bool inside_[kVectors];
};

// A block is one warp. The compiler then knows that every branch is uniform, and does not guard the shuffles.
template <int Steps>
__global__ void __launch_bounds__(kWarpThreads, kResidentWarps)
    diffuse_fused(Real* out, const Real* in, Index rows, Index cols, Real lambda, int strip_rows) {
  static_assert(Steps <= STAGES, "the halo is too narrow");
  const auto across = static_cast<unsigned>((cols + kStripCols - 1) / kStripCols);
  const int x = static_cast<int>(threadIdx.x) * COLUMNS - kHalo;
  const Index first_row = static_cast<Index>(blockIdx.x / across) * strip_rows;
  const Index strip_col = static_cast<Index>(blockIdx.x % across) * kStripCols;
  const Index col = strip_col + x;
  const int width = count_before(cols, strip_col, kStripCols);

  // Rows are counted from the strip's first. An edge that is out of reach is only moved nearer.
  const int end = count_before(rows, first_row, strip_rows) + Steps;
  const int top_edge = -count_before(first_row, 0, 2 * Steps + 1);
  const int bottom_edge = count_before(rows - 1, first_row, end + 1);
  int y = max(top_edge, -Steps);  // The row that enters the pipeline next.

  RowReader reader(in + (first_row + y) * cols + col, col, cols, min(end, bottom_edge + 1) - y);
  Pipeline<Steps> pipeline(col, cols, lambda);
  out += (first_row + y - Steps) * cols + col;
  const auto stage_of = [&](int edge) { return y > edge && y - edge <= Steps ? 1u << (y - edge - 1) : 0u; };
  const auto advance = [&](bool near_edge) {
    const Row row = pipeline.push(reader.next(), near_edge, stage_of(top_edge) | stage_of(bottom_edge));
#pragma unroll
    for (int v = 0; v < COLUMNS; v += VEC) {
      Vector<Real, VEC> vector;
#pragma unroll
      for (int k = 0; k < VEC; ++k) vector.at[k] = row.at[v + k];
      if (y >= Steps && x + v >= 0 && x + v < width) store(out + v, vector);
    }
    out += cols;
    ++y;
  };

#pragma unroll 1
  while (y < end) {
    advance(true);
    // Away from the edges no stage is fixed. Taken in pairs, rows change registers without being moved.
    const int clear_end = y - Steps > top_edge ? min(end - 1, bottom_edge) : y;
#pragma unroll 1
    while (y < clear_end) {
      advance(false);
      advance(false);
    }
  }
}
