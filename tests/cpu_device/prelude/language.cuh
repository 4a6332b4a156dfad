#pragma once

// CUDA's keywords, built-in variables and vector types, for a host compiler. Every test compiles the
// prelude many times, so it includes no standard header.

#include "abi.hpp"

#define WARPTUNE_CPU_DEVICE 1
#define __CUDA_ARCH__ 750
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __restrict__
#define __maxnreg__(...)
#define __builtin_assume(...) ((void)0)
#define __forceinline__ inline
#define __noinline__ __attribute__((__noinline__))
#define __align__(bytes) __attribute__((__aligned__(bytes)))
// Fibers share one system thread, so this gathers all shared memory in the program's TLS segment, where
// the device can poison it between blocks.
#define __shared__ thread_local
#define NULL __null
#define assert(condition) ((condition) ? (void)0 : __cpu_fault("an assertion failed", __FILE__, __LINE__))

using size_t = decltype(sizeof(0));
using ptrdiff_t = long;

#define WARPTUNE_VECTORS(name, T)                                               \
  struct name##1 { T x; };                                                      \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  inline name##1 make_##name##1(T x) { return {x}; }                            \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                    \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }            \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
WARPTUNE_VECTORS(char, signed char)
WARPTUNE_VECTORS(uchar, unsigned char)
WARPTUNE_VECTORS(short, short)
WARPTUNE_VECTORS(ushort, unsigned short)
WARPTUNE_VECTORS(int, int)
WARPTUNE_VECTORS(uint, unsigned)
WARPTUNE_VECTORS(longlong, long long)
WARPTUNE_VECTORS(ulonglong, unsigned long long)
WARPTUNE_VECTORS(float, float)
WARPTUNE_VECTORS(double, double)
struct dim3 {
  unsigned x = 1, y = 1, z = 1;
};

namespace warptune_cpu {

State state;

/// Initialises the reference that an `extern __shared__` array is rewritten to.
struct DynamicShared {
  template <class Array>
  operator Array&() const {
    return *reinterpret_cast<Array*>(state.dynamic_shared);
  }
};

template <class T>
T load_bytes(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <auto kernel, class... Arguments>
constexpr Kernel describe(void (*)(Arguments...)) {
  // Braces make the arguments load from left to right.
  struct Call {
    Call(Arguments... arguments) { kernel(arguments...); }
  };
  return {[](void* const* next) { Call{load_bytes<Arguments>(*next++)...}; }, sizeof...(Arguments)};
}

/// How UBSan's records of a check begin.
struct CheckedPlace {
  const char* file;
  unsigned line;
};

}  // namespace warptune_cpu

constexpr const warptune_cpu::Index& threadIdx = warptune_cpu::state.thread;
constexpr const warptune_cpu::Index& blockIdx = warptune_cpu::state.block;
constexpr const warptune_cpu::Index& blockDim = warptune_cpu::state.block_size;
constexpr const warptune_cpu::Index& gridDim = warptune_cpu::state.grid_size;
constexpr int warpSize = 32;

// What is expanded among or after the user's macros has reserved names, which those cannot clash with.
using __cpu_exports = warptune_cpu::Exports;
using __cpu_kernel = warptune_cpu::Kernel;
using __cpu_symbol = warptune_cpu::Symbol;
constexpr warptune_cpu::State* __cpu_state = &warptune_cpu::state;
template <auto kernel>
constexpr __cpu_kernel __cpu_describe = warptune_cpu::describe<kernel>(kernel);
inline bool __cpu_allows_block(long long max_threads, long long = 0, long long = 0) {
  return __cpu_state->host->allows_block(max_threads);
}
inline void __cpu_fault(const char* what, const char* file, unsigned line) {
  __cpu_state->host->fault(what, file, line);
}

extern "C" void __wrap___ubsan_handle_out_of_bounds_abort(const warptune_cpu::CheckedPlace* place) {
  __cpu_fault("an index is out of bounds", place->file, place->line);
}
extern "C" void __wrap___ubsan_handle_type_mismatch_v1_abort(const warptune_cpu::CheckedPlace* place) {
  __cpu_fault("an address is misaligned", place->file, place->line);
}

// Lets the device find the TLS segment before any thread has run.
__attribute__((visibility("default"))) thread_local char warptune_cpu_shared;
