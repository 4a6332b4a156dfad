// Each thread sets one element to the weighted sum of itself and its four neighbours.
__constant__ float weights[2];

extern "C" __global__ void smooth(float* out, const float* in, int rows, int cols) {
  extern __shared__ float tile[];
  constexpr int width = tile_x + 2;
  const int left = blockIdx.x * tile_x - 1, top = blockIdx.y * tile_y - 1;
  for (int i = threadIdx.y * tile_x + threadIdx.x; i < width * (tile_y + 2); i += tile_x * tile_y) {
    const int row = top + i / width, col = left + i % width;
    tile[i] = row >= 0 && row < rows && col >= 0 && col < cols ? in[row * cols + col] : OUTSIDE;
  }
  __syncthreads();
  const int row = top + 1 + threadIdx.y, col = left + 1 + threadIdx.x;
  const float* own = tile + (threadIdx.y + 1) * width + threadIdx.x + 1;
  if (row < rows && col < cols)
    out[row * cols + col] = weights[0] * own[0] + weights[1] * (own[-1] + own[1] + own[-width] + own[width]);
}
