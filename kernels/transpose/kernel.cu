// out[col][row] = in[row][col] for a dense row-major matrix. Elements are moved as bits, so only their size
// matters. Each variant defines the kernel `transpose`, for a one-dimensional grid.

#if VARIANT_naive
#include "naive.cuh"
#elif VARIANT_tiled
#include "tiled.cuh"
#elif VARIANT_packed
#include "packed.cuh"
#elif VARIANT_aligned
#include "aligned.cuh"
#elif VARIANT_skinny
#include "skinny.cuh"
#elif VARIANT_wide
#include "wide.cuh"
#elif VARIANT_bulk
#include "bulk.cuh"
#else
#error "VARIANT names no variant of transpose"
#endif
