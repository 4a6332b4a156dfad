// What the variants share: the element type, a fast division, and which tile a block takes.
#pragma once

#include "../access.cuh"

using Element = Bits<ELEMENT_BYTES>;

/// Elements in the widest access.
constexpr int kVec = 16 / ELEMENT_BYTES;

/// Elements in one bank of shared memory.
constexpr int kPerBank = ELEMENT_BYTES < 4 ? 4 / ELEMENT_BYTES : 1;

/// An element of this type fills one bank, or two for 8 bytes.
using Bank = Bits<kPerBank * ELEMENT_BYTES>;

/// Divides by a number whose `inverse` is 2^31 over it, rounded up.
__device__ __forceinline__ int quotient(unsigned number, unsigned inverse) {
  return __umulhi(2 * number, inverse);
}

/// A tile's first element, in the input.
struct Corner {
  Index row, col;
};

/// Blocks go down a band of `band` rows of tiles before they move right. A band of 1 makes neighbouring
/// blocks read adjacent memory; a band of the whole height makes them write adjacent memory.
__device__ __forceinline__ Corner tile_corner(unsigned across, unsigned band, unsigned width) {
  const unsigned band_tiles = band * across;
  unsigned row = blockIdx.x / band_tiles * band;
  unsigned col = blockIdx.x % band_tiles;
  if (band > 1) {
    const bool is_short = gridDim.x - row * across < band_tiles;
    const unsigned height = is_short ? gridDim.x / across - row : band;
    row += col % height;
    col /= height;
  }
  return {static_cast<Index>(row) * TILE_ROWS, static_cast<Index>(col) * width};
}

/// The same for tiles that are TILE_COLS wide.
__device__ __forceinline__ Corner tile_corner(Index cols, unsigned band) {
  const auto across =
      static_cast<unsigned>((cols + TILE_COLS - 1) / static_cast<unsigned long long>(TILE_COLS));
  return tile_corner(across, band, TILE_COLS);
}
