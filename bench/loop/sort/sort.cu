// Sorts each segment of SEGMENT keys with CUB, whose templates are slow to compile.
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_store.cuh>

constexpr int keys_per_thread = (SEGMENT + SORT_THREADS - 1) / SORT_THREADS;

using Load = cub::BlockLoad<unsigned, SORT_THREADS, keys_per_thread, cub::BlockLoadAlgorithm(LOAD_METHOD)>;
using Sort = cub::BlockRadixSort<unsigned, SORT_THREADS, keys_per_thread, cub::NullType, DIGIT_BITS,
                                 KEEP_SUMS, cub::BlockScanAlgorithm(SCAN_METHOD)>;

union Storage {
  Load::TempStorage load;
  Sort::TempStorage sort;
};

extern "C" __global__ void __launch_bounds__(SORT_THREADS, RESIDENT_BLOCKS)
    sort_segments(unsigned* __restrict__ out, const unsigned* __restrict__ in) {
  __shared__ Storage storage;
  const size_t first = size_t(blockIdx.x) * SEGMENT;
  unsigned keys[keys_per_thread];
  // Threads with keys to spare get the largest value, which sorts behind the segment's own keys.
  Load(storage.load).Load(in + first, keys, SEGMENT, ~0u);
  __syncthreads();
  Sort(storage.sort).SortBlockedToStriped(keys);
  cub::StoreDirectStriped<SORT_THREADS>(threadIdx.x, out + first, keys, SEGMENT);
}
