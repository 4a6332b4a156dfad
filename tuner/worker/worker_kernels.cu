// The worker's own kernels, which make inputs, check outputs and prepare measurements. Every array is aligned
// to 256 bytes and lies between two guard zones, whose known pattern shows writes out of bounds. Element
// types are run-time arguments, so that one small module serves all of them.

typedef unsigned long long u64;

// This must match ElementType in db/expr/element_type.hpp.
enum Type { I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, E4M3, E5M2 };

// These two must match their namesakes in worker_kernels.hpp.
struct ArrayCheck {
  u64 mismatches, first_mismatch_inverted, checksum, written_before, written_after;
  u64 differences, difference_log_sum, max_difference, max_relative_mismatch, total_share;
};
struct Comparison {
  double absolute, relative, scale;
  u64 unwritten_nan;
  double total;
};

#define FOR_EACH(i, count)                                                                  \
  _Pragma("unroll 1") for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; i < (count); \
                           i += (u64)gridDim.x * blockDim.x)

__device__ u64 mixed(u64 x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebull;
  return x ^ (x >> 31);
}

__device__ u64 warp_sum(u64 x) {
  for (int lanes = 16; lanes > 0; lanes /= 2) x += __shfl_xor_sync(0xffffffffu, x, lanes);
  return x;
}

__device__ u64 warp_max(u64 x) {
  for (int lanes = 16; lanes > 0; lanes /= 2) x = max(x, __shfl_xor_sync(0xffffffffu, x, lanes));
  return x;
}

__device__ void store_bits(void* data, int size, u64 i, u64 bits) {
  if (size == 1) ((unsigned char*)data)[i] = (unsigned char)bits;
  if (size == 2) ((unsigned short*)data)[i] = (unsigned short)bits;
  if (size == 4) ((unsigned*)data)[i] = (unsigned)bits;
  if (size == 8) ((u64*)data)[i] = bits;
}

// A half is a float with a shorter mantissa and an exponent that is 112 less.
__device__ float from_half(unsigned bits) {
  if ((bits & 0x7c00) == 0x7c00)
    return __uint_as_float(bits << 16 & 0x80000000u | 0x7f800000u | (bits & 0x3ff));
  return __uint_as_float(bits << 16 & 0x80000000u | (bits & 0x7fff) << 13) * __uint_as_float(239u << 23);
}

// Narrow types round towards zero.
__device__ u64 float_bits(int type, double x) {
  if (type == F64) return (u64)__double_as_longlong(x);
  const unsigned single = __float_as_uint((float)x);
  if (type == F32) return single;
  if (type == BF16) return single >> 16;
  if (type == E4M3)
    return single >> 24 & 0x80 |
           min(__float_as_uint(fabsf((float)x) * __uint_as_float(7u << 23)) >> 20, 0x7eu);
  if (type == E5M2)
    return single >> 24 & 0x80 |
           min(__float_as_uint(fabsf((float)x) * __uint_as_float(15u << 23)) >> 21, 0x7bu);
  return single >> 16 & 0x8000 | __float_as_uint((float)x * __uint_as_float(15u << 23)) >> 13 & 0x7fff;
}

__device__ double number_of(int type, u64 bits) {
  switch (type) {
    case I8:
      return (signed char)bits;
    case I16:
      return (short)bits;
    case I32:
      return (int)bits;
    case I64:
      return (double)(long long)bits;
    case F16:
      return from_half((unsigned)bits);
    case BF16:
      return __uint_as_float((unsigned)bits << 16);
    case F32:
      return __uint_as_float((unsigned)bits);
    case F64:
      return __longlong_as_double((long long)bits);
    case E4M3:
      return (bits & 0x7f) == 0x7f ? from_half(0x7fff)
                                   : 256 * from_half((unsigned)(bits << 8 & 0x8000 | bits << 7 & 0x3f80));
    case E5M2:
      return from_half((unsigned)bits << 8);
    default:
      return (double)bits;
  }
}

extern "C" __global__ void fill_floats(void* data, u64 count, int size, int type, double low, double high,
                                       u64 seed) {
  FOR_EACH(i, count) {
    const double unit = (double)(mixed(seed + i * 0x9e3779b97f4a7c15ull) >> (type == F64 ? 11 : 40)) /
                        (type == F64 ? 9007199254740992.0 : 16777216.0);
    store_bits(data, size, i, float_bits(type, low + unit * (high - low)));
  }
}

// This is the Box-Muller transform. The fast intrinsics keep the module quick to compile.
extern "C" __global__ void fill_normal(void* data, u64 count, int size, int type, double mean,
                                       double deviation, u64 seed) {
  FOR_EACH(i, count) {
    const u64 random = mixed(seed + i * 0x9e3779b97f4a7c15ull);
    const float unit = (float)((unsigned)(random >> 40) + 1) * 0x1p-24f;
    const float angle = (float)(int)random * (3.14159265f * 0x1p-31f);
    const float normal = sqrtf(fabsf(2 * __logf(unit))) * __cosf(angle);
    store_bits(data, size, i, float_bits(type, mean + deviation * normal));
  }
}

// A range of 1 gives a constant, of any type; a range of 0 gives every value.
extern "C" __global__ void fill_integers(void* data, u64 count, int size, u64 low, u64 range, u64 seed) {
  FOR_EACH(i, count) {
    const u64 random = mixed(seed + i * 0x9e3779b97f4a7c15ull);
    store_bits(data, size, i, low + (range == 0 ? random : __umul64hi(random, range)));
  }
}

// A Feistel network shuffles the numbers of 2 * half_bits bits; it is applied again to those that are too
// large.
extern "C" __global__ void fill_permutation(void* data, u64 count, int size, int half_bits, u64 seed) {
  const u64 mask = (1ull << half_bits) - 1;
  FOR_EACH(i, count) {
    u64 x = i;
    do {
#pragma unroll 1
      for (u64 round = 1; round <= 4; ++round) {
        const u64 low = x & mask;
        x = low << half_bits | (x >> half_bits ^ mixed(seed + (round << 40) + low)) & mask;
      }
    } while (x >= count);
    store_bits(data, size, i, x);
  }
}

// Fills an output with values that are certain to be wrong. Every bit pattern is a valid integer, so these
// are made from the expected values.
extern "C" __global__ void poison_integers(unsigned char* data, const unsigned char* expected, u64 bytes) {
  FOR_EACH(i, bytes / 16) {
    uint4 v = ((const uint4*)expected)[i];
    v.x ^= 0x80808080u, v.y ^= 0x80808080u, v.z ^= 0x80808080u, v.w ^= 0x80808080u;
    ((uint4*)data)[i] = v;
  }
  FOR_EACH(i, bytes % 16) data[bytes - 1 - i] = expected[bytes - 1 - i] ^ 0x80;
}

// Rewrites both guard zones, after noting any change in `check` unless that is null. The pattern is a NaN in
// every float type, so a read past the end spoils the output; `tag` keeps one array's guard from being copied
// to another's.
extern "C" __global__ void check_and_reset_guards(unsigned char* data, u64 bytes, u64 guard_bytes,
                                                  unsigned tag, ArrayCheck* check) {
  FOR_EACH(i, 2 * guard_bytes) {
    const bool before = i < guard_bytes;
    unsigned char* byte = before ? data - guard_bytes + i : data + bytes + (i - guard_bytes);
    const unsigned char pattern = (unsigned char)((0xfffaffc0u + tag % 64) >> (u64)byte % 4 * 8);
    if (check != nullptr && *byte != pattern) *(before ? &check->written_before : &check->written_after) = 1;
    *byte = pattern;
  }
}

// Adds a hash of the array to the check's sum. It also reads up to 15 bytes of the guard zone, which are
// constant.
extern "C" __global__ void checksum(const uint4* data, u64 bytes, ArrayCheck* check) {
  u64 sum = 0;
  FOR_EACH(i, (bytes + 15) / 16) {
    const uint4 v = data[i];
    const u64 first = (((u64)v.y << 32 | v.x) + i * 0x9e3779b97f4a7c15ull) * 0xbf58476d1ce4e5b9ull;
    const u64 both = (first ^ first >> 29 ^ ((u64)v.w << 32 | v.z)) * 0x94d049bb133111ebull;
    sum += both ^ both >> 31;
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) atomicAdd(&check->checksum, sum);
}

// Counts the elements outside the tolerance, and measures the finite differences. A null `actual` stands for
// zeros. An array that is compared with itself has those of its NaNs counted that cannot match.
extern "C" __global__ void compare(const uint4* actual, const uint4* expected, u64 count, int size, int type,
                                   Comparison how, ArrayCheck* check) {
  const int per_vector = 16 / size;
  const u64 mask = ~0ull >> (64 - 8 * size);
  const u64 infinity = 0x7ff0000000000000ull;
  const bool by_bits = type < F16 && how.absolute == 0 && how.relative == 0;
  u64 mismatches = 0, first_inverted = 0, differences = 0, log_sum = 0, max_difference = 0, max_relative = 0;
  u64 total_share = 0;
  FOR_EACH(i, (count * size + 15) / 16) {
    const uint4 a = actual != nullptr ? actual[i] : uint4{0, 0, 0, 0};
    const uint4 e = expected[i];
    if (a.x == e.x && a.y == e.y && a.z == e.z && a.w == e.w && actual != expected) continue;
#pragma unroll 1
    for (int k = 0; k < per_vector && i * per_vector + k < count; ++k) {
      const int bit = k * size * 8;
      const u64 got = (bit < 64 ? (u64)a.y << 32 | a.x : (u64)a.w << 32 | a.z) >> bit % 64 & mask;
      const u64 wanted = (bit < 64 ? (u64)e.y << 32 | e.x : (u64)e.w << 32 | e.z) >> bit % 64 & mask;
      const double x = number_of(type, got);
      const double y = number_of(type, wanted);
      const double difference = fabs(x - y);
      // The bits of a double that is not negative have the order of its value, and are near its logarithm.
      const u64 bits = (u64)__double_as_longlong(difference) & ~0ull >> 1;
      const bool finite = bits < infinity;
      if (finite && bits != 0)
        ++differences, log_sum += bits >> 44, max_difference = max(max_difference, bits);
      if (finite && how.total > 0) total_share += (u64)(fmin(difference / how.total, 2.0) * 4294967296.0);

      const bool nans_match = how.unwritten_nan != 0 && x != x && y != y && got != how.unwritten_nan;
      const bool close =
          x == y || nans_match || (finite && difference <= how.absolute + how.relative * fabs(y));
      if (by_bits ? got == wanted : close) continue;
      if (mismatches++ == 0) first_inverted = ~(i * per_vector + k);
      const u64 relative = (u64)__double_as_longlong(difference / (how.scale + fabs(y)));
      max_relative = max(max_relative, finite ? relative & ~0ull >> 1 : infinity);
    }
  }
  if (!__any_sync(0xffffffffu, mismatches != 0 || differences != 0)) return;
  mismatches = warp_sum(mismatches), differences = warp_sum(differences), log_sum = warp_sum(log_sum);
  first_inverted = warp_max(first_inverted), max_difference = warp_max(max_difference);
  max_relative = warp_max(max_relative), total_share = warp_sum(total_share);
  if (threadIdx.x % 32 != 0) return;
  atomicAdd(&check->mismatches, mismatches);
  atomicAdd(&check->differences, differences);
  atomicAdd(&check->difference_log_sum, log_sum);
  atomicAdd(&check->total_share, total_share);
  atomicMax(&check->first_mismatch_inverted, first_inverted);
  atomicMax(&check->max_difference, max_difference);
  atomicMax(&check->max_relative_mismatch, max_relative);
}

// Copies one field of each struct out of an array or into it.
extern "C" __global__ void copy_field(unsigned char* to, u64 to_stride, const unsigned char* from,
                                      u64 from_stride, u64 field_bytes, u64 bytes) {
  FOR_EACH(i, bytes)
  to[i / field_bytes * to_stride + i % field_bytes] = from[i / field_bytes * from_stride + i % field_bytes];
}

// Fills L2 with clean lines by reading zeros. Dirty ones would charge their write-back to the next kernel.
extern "C" __global__ void flush_l2(uint4* zeros, u64 vectors) {
  unsigned any = 0;
  FOR_EACH(i, vectors) {
    const uint4 v = zeros[i];
    any |= v.x | v.y | v.z | v.w;
  }
  if (any != 0) zeros[0].x = 0;
}

// Blocks the stream until the host has written `batch` to `queued_batch`. It times out after `cycles`,
// because a full launch queue, or a profiler that runs launches one by one, blocks the host before it can
// write.
extern "C" __global__ void wait_for_host(const volatile unsigned* queued_batch, unsigned batch,
                                         long long cycles) {
  for (const long long start = clock64(); *queued_batch != batch && clock64() - start < cycles;) {
  }
}

extern "C" __global__ void empty_kernel() {}

// Each round has 128 fused multiply-adds, in four independent chains.
template <class Real>
__device__ void multiply_add_as(Real* sink, int rounds) {
  const Real x = threadIdx.x;
  Real a = 1, b = 2, c = 3, d = 4;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 32; ++i) a = a * x + x, b = b * x + x, c = c * x + x, d = d * x + x;
  }
  if (a + b + c + d < 0) *sink = a;
}

extern "C" __global__ void multiply_add(void* sink, int type, int rounds) {
  type == F64 ? multiply_add_as((double*)sink, rounds) : multiply_add_as((float*)sink, rounds);
}
