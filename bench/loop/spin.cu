// Takes a known number of cycles, so that the faster of two candidates is known.
extern "C" __global__ void spin(int cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
