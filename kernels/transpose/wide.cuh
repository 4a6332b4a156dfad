// For a matrix with tens or hundreds of rows. A block takes all rows of some columns, which are contiguous in
// the output, and puts them together in shared memory. A thread loads one bank at a time, and keeps its
// columns while it moves down the rows. So it works out its places in shared memory only once.
#pragma once

#include "tile.cuh"

constexpr int kLanes = THREADS / BLOCK_ROWS;
constexpr int kWidth = kLanes * kPerBank;
static_assert(BLOCK_ROWS % kPerBank == 0, "a thread's rows must all have the same skew");

/// Hides how a pointer was computed. The compiler then keeps it, instead of repeating its terms in every use.
template <class Item>
__device__ __forceinline__ Item* computed_once(Item* pointer) {
#if __CUDA_ARCH__ >= 800
  asm("" : "+l"(pointer));
#endif
  return pointer;
}

/// The block's piece of the output in shared memory. One bank of padding after every 2^pad_log2 columns gives
/// the threads of a warp different banks.
struct Piece {
  int rows, width, pad_log2;
  unsigned padded_banks_inverse;

  /// There is room for kPerBank columns before the first, because aligned loads can begin that early.
  __device__ __forceinline__ Element* start() const {
    return dynamic_shared<Element>() + (rows + 1) * kPerBank;
  }

  __device__ __forceinline__ Element* column(int x) const {
    return start() + x * rows + (x >> pad_log2) * kPerBank;
  }

  __device__ __forceinline__ Element* bank(unsigned i) const {
    return start() + (i + quotient(i, padded_banks_inverse)) * kPerBank;
  }
};

__device__ __forceinline__ unsigned thread_in_block() { return threadIdx.y * kLanes + threadIdx.x; }

__device__ __forceinline__ void read_rows(const Piece& piece, const Element* in, unsigned cols) {
  constexpr int kLoads = ITEMS * 16 / sizeof(Bank);
  const auto skew_of = [&](unsigned y) { return y * cols % kPerBank; };
  const int x = threadIdx.x * kPerBank - skew_of(threadIdx.y);
#pragma unroll 1
  for (int y = threadIdx.y; y < piece.rows && x + kPerBank <= piece.width; y += kLoads * BLOCK_ROWS) {
    const Element* from = computed_once(in + y * Index{cols} + x);
    Vector<Element, kPerBank> loaded[kLoads];
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      if (i * BLOCK_ROWS < piece.rows - y)
        loaded[i] = load<kPerBank, STREAM_LOADS>(from + i * BLOCK_ROWS * Index{cols});
    }
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      if (i * BLOCK_ROWS >= piece.rows - y) break;
#pragma unroll
      for (int k = 0; k < kPerBank; ++k) (piece.column(x + k) + y)[i * BLOCK_ROWS] = loaded[i].at[k];
    }
  }
  // A row's share may end inside a bank.
  const unsigned thread = thread_in_block();
  const int last = piece.width - (piece.width + skew_of(thread / kPerBank)) % kPerBank + thread % kPerBank;
#pragma unroll 1
  for (int y = thread / kPerBank; y < piece.rows && last < piece.width; y += THREADS / kPerBank)
    piece.column(last)[y] = __ldg(in + y * Index{cols} + last);
}

__device__ __forceinline__ void write_piece(Element* out, const Piece& piece) {
  constexpr int kStores = 4;
  const auto write_bank = [&](Element* to, unsigned i) {
    store<STREAM_STORES>(to, load_shared<kPerBank>(piece.bank(i)));
  };
  const unsigned thread = thread_in_block(), count = piece.width * piece.rows, banks = count / kPerBank;
  unsigned i = thread;
#pragma unroll 1
  for (; i + (kStores - 1) * THREADS < banks; i += kStores * THREADS) {
    Element* to = computed_once(out + i * kPerBank);
#pragma unroll
    for (int k = 0; k < kStores * THREADS; k += THREADS) write_bank(to + k * kPerBank, i + k);
  }
#pragma unroll 1
  for (; i < banks; i += THREADS) write_bank(out + i * kPerBank, i);
  if (thread < count % kPerBank) out[banks * kPerBank + thread] = piece.bank(banks)[thread];
}

extern "C" __global__ void __launch_bounds__(THREADS)
    transpose(Element* __restrict__ out, const Element* __restrict__ in, Index rows, Index cols, int pad_log2,
              unsigned padded_banks_inverse) {
  const Index left = static_cast<Index>(blockIdx.x) * kWidth;
  const Piece piece{static_cast<int>(rows), count_before(cols, left, kWidth), pad_log2, padded_banks_inverse};
  read_rows(piece, in + left, cols);
  __syncthreads();
  write_piece(out + left * piece.rows, piece);
}
