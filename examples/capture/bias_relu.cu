// The CUDA half of a PyTorch extension.

template <int ITEMS>
__global__ void bias_relu(float* out, const float* in, const float* bias, int rows, int cols) {
  const int first = blockIdx.x * blockDim.x * ITEMS + threadIdx.x;
#pragma unroll
  for (int item = 0; item < ITEMS; ++item) {
    const int i = first + item * blockDim.x;
    if (i < rows * cols) out[i] = fmaxf(in[i] + bias[i % cols], 0);
  }
}

void launch_bias_relu(float* out, const float* in, const float* bias, int rows, int cols) {
  bias_relu<2><<<(rows * cols + 127) / 128, 64>>>(out, in, bias, rows, cols);
}
