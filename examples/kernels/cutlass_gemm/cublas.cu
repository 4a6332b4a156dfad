// The same product by cuBLAS, with the workspace that NVIDIA recommends for Hopper.
#include <cublas_v2.h>
#include <cuda_fp16.h>

cublasStatus_t cublas_gemm(__half* d, const __half* a, const __half* b, int m, int n, int k,
                           cudaStream_t stream) {
  constexpr size_t kWorkspaceBytes = 32 << 20;
  static cublasHandle_t handle = nullptr;
  static void* workspace = nullptr;
  if (workspace == nullptr && (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS ||
                               cudaMalloc(&workspace, kWorkspaceBytes) != cudaSuccess))
    return CUBLAS_STATUS_NOT_INITIALIZED;
  cublasSetStream(handle, stream);
  cublasSetWorkspace(handle, workspace, kWorkspaceBytes);
  const float one = 1, zero = 0;
  // cuBLAS is column-major, so it computes the transpose of D.
  return cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, b, CUDA_R_16F, k, a, CUDA_R_16F, k,
                      &zero, d, CUDA_R_16F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
