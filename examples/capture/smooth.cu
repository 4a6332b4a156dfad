// A program that knows nothing of warptune. It smooths an image along its rows, and then scales it.

#include <cstdio>
#include <vector>

#define ROWS_PER_THREAD 1

__constant__ float taps[5];

struct Image {
  float* pixels;
  int width, height;
};

__global__ void smooth(Image out, const float* in) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int first_row = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS_PER_THREAD;
  for (int y = first_row; y < first_row + ROWS_PER_THREAD; ++y) {
    if (x >= out.width || y >= out.height) return;
    float sum = 0;
    for (int k = 0; k < 5; ++k) sum += taps[k] * in[y * out.width + min(max(x + k - 2, 0), out.width - 1)];
    out.pixels[y * out.width + x] = sum;
  }
}

template <class Real>
__global__ void scale(Real* values, Real factor, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] *= factor;
}

int main() {
  constexpr int width = 4000, height = 3000, count = width * height;
  std::vector<float> pixels(count);
  for (int i = 0; i < count; ++i) pixels[i] = static_cast<float>(i % 251);
  const float weights[] = {0.1F, 0.2F, 0.4F, 0.2F, 0.1F};
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, count * sizeof(float));
  cudaMalloc(&out, count * sizeof(float));
  cudaMemcpy(in, pixels.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(taps, weights, sizeof weights);

  const dim3 block(16, 8),
      grid((width + 15) / 16, (height + 8 * ROWS_PER_THREAD - 1) / (8 * ROWS_PER_THREAD));
  for (int frame = 0; frame < 10; ++frame) {
    smooth<<<grid, block>>>({out, width, height}, in);
    scale<<<(count + 127) / 128, 128>>>(out, 0.5F, count);
  }
  const cudaError_t status = cudaMemcpy(pixels.data(), out, sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("%s; the first pixel is %g\n", cudaGetErrorString(status), pixels[0]);
  return status == cudaSuccess ? 0 : 1;
}
