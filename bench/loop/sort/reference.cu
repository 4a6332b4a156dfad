// Each thread counts the keys of its segment that come before its own.
__global__ void sort_reference(unsigned* out, const unsigned* in) {
  const size_t own = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  const size_t first = own / SEGMENT * SEGMENT;
  int place = 0;
  for (size_t i = first; i < first + SEGMENT; ++i) place += in[i] < in[own] || (in[i] == in[own] && i < own);
  out[first + place] = in[own];
}
