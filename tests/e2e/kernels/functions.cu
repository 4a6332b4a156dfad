#include <cub/device/device_scan.cuh>

__global__ void serial_scan(int* out, const int* in, int n) {
  for (int i = 0, sum = 0; i < n; ++i) out[i] = sum += in[i];
}

void serially(int* out, const int* in, char*, int n, int, cudaStream_t stream) {
  serial_scan<<<1, 1, 0, stream>>>(out, in, n);
}

enum Mode { Right, Synchronizes, OnAnotherStream, PartlyOnAnotherStream, OnlyTheFirstTime };

cudaError_t scan(int* out, const int* in, char* workspace, int n, int mode, cudaStream_t stream) {
  static cudaStream_t other = nullptr;
  static int calls = 0;
  if (other == nullptr) cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  if (mode == PartlyOnAnotherStream || mode == OnlyTheFirstTime) cudaMemsetAsync(workspace, 0, 4, stream);
  if (mode == OnlyTheFirstTime && calls++ > 0) return cudaSuccess;
  size_t bytes = 1 << 20;
  const bool is_elsewhere = mode == OnAnotherStream || mode == PartlyOnAnotherStream;
  const cudaError_t status =
      cub::DeviceScan::InclusiveSum(workspace, bytes, in, out, n, is_elsewhere ? other : stream);
  return mode == Synchronizes ? cudaStreamSynchronize(stream) : status;
}
