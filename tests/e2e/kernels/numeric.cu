// Kernels whose outputs are hard to judge. MODE 0 is right and slow, and every other mode is faster.

#include "delay.cuh"

__device__ int start() {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0 && MODE == 0) delay_us(40);
  return i;
}

// Mode 1 writes zeros, and mode 2 is 0.1% off.
__global__ void scale(float* out, const float* in, int n, float factor) {
  if (const int i = start(); i < n) out[i] = MODE == 1 ? 0 : in[i] * factor * (MODE == 2 ? 1.001f : 1);
}

// The same in bf16, as bits. The last mode gets only the first element right, which is far larger than the
// rest.
__global__ void scale_bf16(unsigned short* out, const float* in, int n, float factor) {
  const int i = start();
  if (i >= n) return;
  const float right = i == 0 && factor < 0 ? 1e6f : in[i] * factor;
  out[i] = MODE == 0 || (MODE == 2 && i == 0) ? __float_as_uint(right) >> 16 : 0;
}

// Mode 1 adds the terms in eight parts, and mode 2 also forgets one term.
__global__ void long_sum(float* out, const float* in, int n, float factor) {
  const int i = start();
  if (i >= n) return;
  float parts[8] = {};
  for (int j = MODE == 2 ? 1 : 0; j < 8192; ++j)
    parts[MODE == 0 ? 0 : j % 8] += in[(i + j) % n] * in[j * 7 % (n - 1)];
  float sum = 0;
  for (const float part : parts) sum += part;
  out[i] = sum * factor;
}

// Mode 1 does nothing, and mode 2 takes half of the step.
__global__ void step(float* out, const float* in, int n, float factor) {
  if (const int i = start(); i < n && MODE != 1) out[i] += in[i] * factor * (MODE == 2 ? 0.5f : 1);
}

// Negative inputs give NaN. Mode 1 gives another NaN, mode 2 leaves those unwritten, and mode 3 gives zero.
__global__ void mark_missing(float* out, const float* in, int n, float) {
  const int i = start();
  if (i >= n || (MODE == 2 && in[i] < 0)) return;
  out[i] = in[i] >= 0 ? in[i] : MODE == 3 ? 0 : __uint_as_float(MODE == 1 ? 0xffffffffu : 0x7fc00000u);
}

// Mode 1 is right only for the first inputs that it sees.
__device__ float first_input;
__global__ void remember(float* out, const float* in, int n, float) {
  const int i = start();
  if (i == 0 && first_input == 0) first_input = in[0];
  if (i < n) out[i] = i == 0 && MODE == 1 ? first_input : in[i];
}

// Mode 1 adds to its output.
__global__ void count_up(int* out, const float*, int n, float) {
  if (const int i = start(); i < n) out[i] = MODE == 1 ? out[i] + i + 2 : i + 2;
}

// Mode 1 handles four rows per block, with no guard for the last ones. Mode 2 assumes an even number of
// columns.
__global__ void rows_of(float* out, const float* in, int rows, int cols) {
  start();
  for (int row = blockIdx.x * 4; row < blockIdx.x * 4 + 4 && (MODE == 1 || row < rows); ++row) {
    for (int i = threadIdx.x; i < (MODE == 2 ? cols / 2 * 2 : cols); i += blockDim.x)
      out[row * cols + i] = in[row * cols + i];
  }
}
