// NVRTC has no C library. These match the types that cuda/std declares under it.
#pragma once
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
namespace std {
using ::int16_t;
using ::int32_t;
using ::int64_t;
using ::int8_t;
using ::intptr_t;
using ::uint16_t;
using ::uint32_t;
using ::uint64_t;
using ::uint8_t;
using ::uintptr_t;
}  // namespace std
#if __has_include(<cuda/std/cstdint>)
#include <cuda/std/cstdint>
#define WARPTUNE_INTEGER(name)  \
  using cuda::std::name##_t;    \
  using cuda::std::u##name##_t; \
  namespace std {               \
  using ::name##_t;             \
  using ::u##name##_t;          \
  }
// clang-format off
WARPTUNE_INTEGER(int_fast8) WARPTUNE_INTEGER(int_fast16) WARPTUNE_INTEGER(int_fast32) WARPTUNE_INTEGER(int_fast64)
WARPTUNE_INTEGER(int_least8) WARPTUNE_INTEGER(int_least16) WARPTUNE_INTEGER(int_least32)
WARPTUNE_INTEGER(int_least64) WARPTUNE_INTEGER(intmax)
// clang-format on
#endif
// The most used limits also work without libcu++.
#ifndef INT32_MAX
#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295u
#define INT64_MIN (-9223372036854775807ll - 1)
#define INT64_MAX 9223372036854775807ll
#define UINT64_MAX 18446744073709551615ull
#endif
