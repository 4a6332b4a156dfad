// Stands in for both the driver and the NVRTC of CUDA 12.4, in tests of which NVRTC is chosen. It tells its
// versions, and refuses to compile.

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
#pragma GCC visibility push(default)
extern "C" {

int cuDriverGetVersion(int* version) {
  *version = 12040;
  return 0;
}

int nvrtcVersion(int* major, int* minor) {
  *major = 12;
  *minor = 4;
  return 0;
}

const char* nvrtcGetErrorString() { return "this library does not compile"; }

int refuse() { return 1; }
[[gnu::alias("refuse")]] int nvrtcAddNameExpression();
[[gnu::alias("refuse")]] int nvrtcCompileProgram();
[[gnu::alias("refuse")]] int nvrtcCreateProgram();
[[gnu::alias("refuse")]] int nvrtcDestroyProgram();
[[gnu::alias("refuse")]] int nvrtcGetCUBIN();
[[gnu::alias("refuse")]] int nvrtcGetCUBINSize();
[[gnu::alias("refuse")]] int nvrtcGetLoweredName();
[[gnu::alias("refuse")]] int nvrtcGetNumSupportedArchs();
[[gnu::alias("refuse")]] int nvrtcGetProgramLog();
[[gnu::alias("refuse")]] int nvrtcGetProgramLogSize();
[[gnu::alias("refuse")]] int nvrtcGetPTX();
[[gnu::alias("refuse")]] int nvrtcGetPTXSize();
[[gnu::alias("refuse")]] int nvrtcGetSupportedArchs();
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
