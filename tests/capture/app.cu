// The kernels that mock/watched_program.cpp pretends to launch.

namespace tables {
__constant__ float gains[2];
}

struct Image {
  float* pixels;
  int width, height;
};

__global__ void brighten(Image out, const float* in, const float* unused) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < out.width && y < out.height)
    out.pixels[y * out.width + x] = in[y * out.width + x] * tables::gains[x % 2];
}

namespace ops {
template <class T, int ITEMS>
__global__ void shift(T* target, const T* source, T step, int count) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
  for (int i = first; i < first + ITEMS && i < count; ++i) target[i] = source[i] + step;
}
}  // namespace ops

__global__ void never_launched(float* out) { *out = 0; }
