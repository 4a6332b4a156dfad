// Evaluates a polynomial whose coefficients all stay in registers. A register limit makes it spill, and a
// small grid leaves most SMs idle.

constexpr int degree = 48;

extern "C" __global__ void polynomial(float* out, const float* in, const float* coefficients, int n) {
  float own[degree];
#pragma unroll
  for (int k = 0; k < degree; ++k) own[k] = __sinf(coefficients[k] + threadIdx.x % 32);
#pragma unroll 2
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const float x = in[i];
    float sum = 0;
#pragma unroll
    for (int k = 0; k < degree; ++k) sum = sum * x + own[k];
    out[i] = sum;
  }
}
