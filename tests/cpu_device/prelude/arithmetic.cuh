#pragma once

// Integer intrinsics, bit casts and the common mathematical functions.

#include "language.cuh"

extern "C" int printf(const char*, ...);
extern "C" void* memcpy(void*, const void*, size_t) noexcept;
extern "C" void* memset(void*, int, size_t) noexcept;

inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
inline int __clz(int a) { return a == 0 ? 32 : __builtin_clz(a); }
inline int __clzll(long long a) { return a == 0 ? 64 : __builtin_clzll(a); }
inline int __ffs(int a) { return __builtin_ffs(a); }
inline int __ffsll(long long a) { return __builtin_ffsll(a); }
inline unsigned __brev(unsigned a) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed |= (a >> bit & 1) << (31 - bit);
  return reversed;
}
inline int __mulhi(int a, int b) { return 1LL * a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return 1ULL * a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (1ULL * high << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (1ULL * high << 32 | low) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = 1ULL * high << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline float __int_as_float(int a) { return __builtin_bit_cast(float, a); }
inline float __uint_as_float(unsigned a) { return __builtin_bit_cast(float, a); }
inline int __float_as_int(float a) { return __builtin_bit_cast(int, a); }
inline unsigned __float_as_uint(float a) { return __builtin_bit_cast(unsigned, a); }
inline double __longlong_as_double(long long a) { return __builtin_bit_cast(double, a); }
inline long long __double_as_longlong(double a) { return __builtin_bit_cast(long long, a); }
inline int __double2loint(double a) { return __double_as_longlong(a); }
inline int __double2hiint(double a) { return __double_as_longlong(a) >> 32; }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(1ULL * high << 32 | unsigned(low));
}

// Each is declared for double, as an overload for float, and under its name with an f.
#define WARPTUNE_MATH(name, doubles, floats, arguments) \
  extern "C" double name doubles noexcept;              \
  extern "C" float name##f floats noexcept;             \
  inline float name floats { return name##f arguments; }
#define WARPTUNE_UNARY(name) WARPTUNE_MATH(name, (double), (float a), (a))
#define WARPTUNE_BINARY(name) WARPTUNE_MATH(name, (double, double), (float a, float b), (a, b))
WARPTUNE_UNARY(fabs)
WARPTUNE_UNARY(sqrt)
WARPTUNE_UNARY(floor)
WARPTUNE_UNARY(ceil)
WARPTUNE_UNARY(trunc)
WARPTUNE_UNARY(round)
WARPTUNE_UNARY(rint)
WARPTUNE_UNARY(exp)
WARPTUNE_UNARY(exp2)
WARPTUNE_UNARY(log)
WARPTUNE_UNARY(log2)
WARPTUNE_UNARY(sin)
WARPTUNE_UNARY(cos)
WARPTUNE_UNARY(tanh)
WARPTUNE_UNARY(erf)
WARPTUNE_BINARY(fmin)
WARPTUNE_BINARY(fmax)
WARPTUNE_BINARY(fmod)
WARPTUNE_BINARY(pow)
WARPTUNE_BINARY(copysign)
WARPTUNE_BINARY(nextafter)
WARPTUNE_MATH(fma, (double, double, double), (float a, float b, float c), (a, b, c))
WARPTUNE_MATH(ldexp, (double, int), (float a, int b), (a, b))
WARPTUNE_MATH(frexp, (double, int*), (float a, int* b), (a, b))

inline bool isnan(double a) { return __builtin_isnan(a); }
inline bool isinf(double a) { return __builtin_isinf(a); }
inline bool isfinite(double a) { return __builtin_isfinite(a); }
inline bool signbit(double a) { return __builtin_signbit(a); }
inline float rsqrtf(float a) { return 1 / sqrtf(a); }
inline double rsqrt(double a) { return 1 / sqrt(a); }
inline float __expf(float a) { return expf(a); }
inline float __logf(float a) { return logf(a); }
inline float __cosf(float a) { return cosf(a); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline int __float2int_rn(float a) { return rintf(a); }

template <class T>
T abs(T a) {
  return a < 0 ? -a : a;
}
// Like fmin and fmax, these pass over a NaN.
template <class A, class B>
constexpr auto min(A a, B b) -> decltype(a + b) {
  return b < a || a != a ? b : a;
}
template <class A, class B>
constexpr auto max(A a, B b) -> decltype(a + b) {
  return b > a || a != a ? b : a;
}
