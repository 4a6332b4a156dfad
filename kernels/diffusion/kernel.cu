// Explicit diffusion on a dense row-major grid: u' = (1 - 4 lambda) u + lambda (N + S + E + W). Cells on the
// grid's edge keep their values. The fused variant defines the kernel `diffuse_fused`; the others define
// `diffuse`, which takes one step. All are for a one-dimensional grid of blocks.

#if VARIANT_global
#include "global.cuh"
#elif VARIANT_halo
#include "halo.cuh"
#elif VARIANT_overlapped
#include "overlapped.cuh"
#elif VARIANT_row_march
#include "row_march.cuh"
#elif VARIANT_column_march
#include "column_march.cuh"
#elif VARIANT_fused
#include "fused.cuh"
#elif VARIANT_texture
#include "texture.cuh"
#else
#error "VARIANT names no variant of diffusion"
#endif
