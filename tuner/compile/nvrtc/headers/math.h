// NVRTC has the functions for float and double, outside std. This adds their names in std, the overloads for
// integers, and the constants. <cuda/std/cmath> would add over a second to each compile, and its overloads
// are ambiguous with NVRTC's after `using namespace std`.
#pragma once
#ifndef INFINITY
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#endif
#ifndef HUGE_VAL
#define HUGE_VAL double(INFINITY)
#endif
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

// This is declared for the arithmetic types, whose mixtures C++ computes in double.
template <class>
struct warptune_number;
#define WARPTUNE_NUMBER(type)    \
  template <>                    \
  struct warptune_number<type> { \
    using as_double = double;    \
  };
// clang-format off
WARPTUNE_NUMBER(bool) WARPTUNE_NUMBER(char) WARPTUNE_NUMBER(signed char) WARPTUNE_NUMBER(unsigned char)
WARPTUNE_NUMBER(short) WARPTUNE_NUMBER(unsigned short) WARPTUNE_NUMBER(int) WARPTUNE_NUMBER(unsigned)
WARPTUNE_NUMBER(long) WARPTUNE_NUMBER(unsigned long) WARPTUNE_NUMBER(long long)
WARPTUNE_NUMBER(unsigned long long) WARPTUNE_NUMBER(float) WARPTUNE_NUMBER(double)
// clang-format on

#define WARPTUNE_IN_STD(name) \
  namespace std {             \
  using ::name;               \
  }
#define WARPTUNE_MATH(name) WARPTUNE_IN_STD(name) WARPTUNE_IN_STD(name##f)
#define WARPTUNE_MATH_1(name)                                                                     \
  template <class warptune_a, class warptune_x = typename warptune_number<warptune_a>::as_double> \
  __device__ auto name(warptune_a x) -> decltype(name(0.0)) {                                     \
    return name(warptune_x(x));                                                                   \
  }                                                                                               \
  WARPTUNE_MATH(name)
#define WARPTUNE_MATH_2(name)                                                                            \
  template <class warptune_a, class warptune_b, class = typename warptune_number<warptune_a>::as_double, \
            class = typename warptune_number<warptune_b>::as_double>                                     \
  __device__ double name(warptune_a x, warptune_b y) {                                                   \
    return name(double(x), double(y));                                                                   \
  }                                                                                                      \
  WARPTUNE_MATH(name)
    // clang-format off
WARPTUNE_MATH_1(acos) WARPTUNE_MATH_1(acosh) WARPTUNE_MATH_1(asin) WARPTUNE_MATH_1(asinh)
WARPTUNE_MATH_1(atan) WARPTUNE_MATH_1(atanh) WARPTUNE_MATH_1(cbrt) WARPTUNE_MATH_1(ceil)
WARPTUNE_MATH_1(cos) WARPTUNE_MATH_1(cosh) WARPTUNE_MATH_1(erf) WARPTUNE_MATH_1(erfc) WARPTUNE_MATH_1(exp)
WARPTUNE_MATH_1(exp2) WARPTUNE_MATH_1(expm1) WARPTUNE_MATH_1(fabs) WARPTUNE_MATH_1(floor)
WARPTUNE_MATH_1(ilogb) WARPTUNE_MATH_1(lgamma) WARPTUNE_MATH_1(llrint) WARPTUNE_MATH_1(llround)
WARPTUNE_MATH_1(log) WARPTUNE_MATH_1(log10) WARPTUNE_MATH_1(log1p) WARPTUNE_MATH_1(log2)
WARPTUNE_MATH_1(logb) WARPTUNE_MATH_1(lrint) WARPTUNE_MATH_1(lround) WARPTUNE_MATH_1(nearbyint)
WARPTUNE_MATH_1(rint) WARPTUNE_MATH_1(round) WARPTUNE_MATH_1(sin) WARPTUNE_MATH_1(sinh)
WARPTUNE_MATH_1(sqrt) WARPTUNE_MATH_1(tan) WARPTUNE_MATH_1(tanh) WARPTUNE_MATH_1(tgamma)
WARPTUNE_MATH_1(trunc)
WARPTUNE_MATH_2(atan2) WARPTUNE_MATH_2(copysign) WARPTUNE_MATH_2(fdim) WARPTUNE_MATH_2(fmax)
WARPTUNE_MATH_2(fmin) WARPTUNE_MATH_2(fmod) WARPTUNE_MATH_2(hypot) WARPTUNE_MATH_2(nextafter)
WARPTUNE_MATH_2(pow) WARPTUNE_MATH_2(remainder)
WARPTUNE_MATH(fma) WARPTUNE_MATH(frexp) WARPTUNE_MATH(ldexp) WARPTUNE_MATH(modf) WARPTUNE_MATH(nan)
WARPTUNE_MATH(remquo) WARPTUNE_MATH(scalbln) WARPTUNE_MATH(scalbn)
WARPTUNE_IN_STD(abs) WARPTUNE_IN_STD(isfinite) WARPTUNE_IN_STD(isinf) WARPTUNE_IN_STD(isnan)
WARPTUNE_IN_STD(signbit)
    // clang-format on
