// An ordinary application, which knows nothing of warptune: it rotates an image, and prints one pixel.
#include <cmath>
#include <iostream>
#include <vector>

#define BLOCK_X 16
#define BLOCK_Y 16
#define ROWS_PER_THREAD 1

struct Rotation {
  float* out;
  int out_pitch;
  float cosine, sine;
};

__global__ void rotate_image(Rotation rotation, cudaTextureObject_t image, float2 centre, dim3 size) {
  const unsigned x = blockIdx.x * BLOCK_X + threadIdx.x;
#pragma unroll
  for (int row = 0; row < ROWS_PER_THREAD; ++row) {
    const unsigned y = (blockIdx.y * ROWS_PER_THREAD + row) * BLOCK_Y + threadIdx.y;
    const float dx = x + 0.5f - centre.x, dy = y + 0.5f - centre.y;
    const float value = tex2D<float>(image, centre.x + fmaf(dx, rotation.cosine, dy * rotation.sine),
                                     centre.y + fmaf(dy, rotation.cosine, -dx * rotation.sine));
    if (x < size.x && y < size.y) rotation.out[y * rotation.out_pitch + x] = value;
  }
}

int main() {
  const dim3 size(4096, 4096);
  std::vector<float> pixels(size.x * size.y, 0.5f);
  const size_t bytes = pixels.size() * sizeof(float);
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, pixels.data(), bytes, cudaMemcpyHostToDevice);

  cudaResourceDesc memory{cudaResourceTypePitch2D};
  memory.res.pitch2D = {in, cudaCreateChannelDesc<float>(), size.x, size.y, size.x * sizeof(float)};
  const cudaTextureDesc sampling{{cudaAddressModeBorder, cudaAddressModeBorder}, cudaFilterModeLinear};
  cudaTextureObject_t image = 0;
  cudaCreateTextureObject(&image, &memory, &sampling, nullptr);

  const Rotation rotation{out, static_cast<int>(size.x), std::cos(0.5f), std::sin(0.5f)};
  const dim3 grid(size.x / BLOCK_X, size.y / (BLOCK_Y * ROWS_PER_THREAD));
  rotate_image<<<grid, dim3(BLOCK_X, BLOCK_Y)>>>(rotation, image, {size.x / 2.0f, size.y / 2.0f}, size);
  const cudaError_t status = cudaMemcpy(pixels.data(), out, bytes, cudaMemcpyDeviceToHost);
  std::cout << cudaGetErrorString(status) << ": " << pixels[pixels.size() / 2 + size.x / 2] << '\n';
  return status;
}
