// Scales each row of x by the inverse of its root mean square, and by the weights w. One block handles one
// row. THREADS is the block's size, and VEC is the number of elements that a thread loads at once.
#include <cuda_bf16.h>

template <typename T>
struct alignas(sizeof(T) * VEC < 16 ? sizeof(T) * VEC : 16) Pack {
  T values[VEC];
};

__device__ float block_sum(float value) {
  __shared__ float warp_sums[THREADS / 32];
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(0xffffffff, value, offset);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = value;
  __syncthreads();
  float sum = 0;
  for (int warp = 0; warp < THREADS / 32; ++warp) sum += warp_sums[warp];
  return sum;
}

template <typename T>
__global__ void __launch_bounds__(THREADS) rmsnorm(T* __restrict__ y, const T* __restrict__ x,
                                                   const T* __restrict__ w, int rows, int hidden, float eps) {
  const auto* row = reinterpret_cast<const Pack<T>*>(x + size_t{blockIdx.x} * hidden);
  const auto* weights = reinterpret_cast<const Pack<T>*>(w);
  auto* result = reinterpret_cast<Pack<T>*>(y + size_t{blockIdx.x} * hidden);

  float squares = 0;
  for (int i = threadIdx.x; i < hidden / VEC; i += THREADS) {
    const Pack<T> pack = row[i];
    for (int k = 0; k < VEC; ++k) squares += float(pack.values[k]) * float(pack.values[k]);
  }
  const float scale = rsqrtf(block_sum(squares) / hidden + eps);
  for (int i = threadIdx.x; i < hidden / VEC; i += THREADS) {
    Pack<T> pack = row[i];
    const Pack<T> weight = weights[i];
    for (int k = 0; k < VEC; ++k) pack.values[k] = T(float(pack.values[k]) * scale * float(weight.values[k]));
    result[i] = pack;
  }
}
