/* Tuned kernel configurations, written by `warptune export --format header`. C99 or C++11; no includes.
 *
 * For each kernel K there are the table warptune_tuned_K_configs (constexpr in C++, so its values can be
 * template arguments) and the function warptune_tuned_K_choose. In a tuned range of sizes, that follows the
 * range's rule. Elsewhere it picks from the stored size nearest to the caller's, on a logarithmic scale and
 * with equal labels. It takes the first configuration that keeps the kernel's constraints and the GPU's
 * launch limits at the caller's size. Where those are unknown, as for imported results, or need more than
 * integer arithmetic, a configuration serves only the GPU and size that it was timed at. */

#ifndef WARPTUNE_TUNED_SHARED_1
#define WARPTUNE_TUNED_SHARED_1

#ifdef __cplusplus
#define WARPTUNE_TUNED_TABLE static constexpr
#else
#define WARPTUNE_TUNED_TABLE static const
#endif
#ifdef __GNUC__
#define WARPTUNE_TUNED_FUNCTION static inline __attribute__((unused))
#else
#define WARPTUNE_TUNED_FUNCTION static inline
#endif

typedef enum warptune_tuned_match {
  WARPTUNE_TUNED_EXACT,
  WARPTUNE_TUNED_NEAREST_SIZE,
  WARPTUNE_TUNED_SIMILAR_GPU, /* Another GPU of the same compute capability. */
  WARPTUNE_TUNED_NONE         /* Nothing here is known to be legal: use your own default. */
} warptune_tuned_match;

/* From cudaDeviceProp: {name, 10 * major + minor, multiProcessorCount}. The name alone will do for a GPU
 * that was tuned. */
typedef struct warptune_tuned_gpu {
  const char* name;
  int arch;
  int sm_count;
} warptune_tuned_gpu;

typedef struct warptune_tuned_choice {
  warptune_tuned_match match;
  int config;     /* A position in the kernel's table; -1 with WARPTUNE_TUNED_NONE. */
  double time_us; /* On the stored GPU, at the stored size. */
  /* Of the first timed launch, at the caller's size. Zero for imported results. */
  long long grid[3], block[3], shared_bytes;
} warptune_tuned_choice;

/* The rest of this part is internal. It computes as Python does, and a fault gives WARPTUNE_BAD_. */
typedef long long warptune_int_;
#define WARPTUNE_MAX_ 0x7fffffffffffffffLL
#define WARPTUNE_BAD_ (-WARPTUNE_MAX_ - 1)
#define WARPTUNE_OPERATOR_(name, result)                                                       \
  WARPTUNE_TUNED_FUNCTION warptune_int_ warptune_##name##_(warptune_int_ a, warptune_int_ b) { \
    return a == WARPTUNE_BAD_ || b == WARPTUNE_BAD_ ? WARPTUNE_BAD_ : (result);                \
  }
WARPTUNE_OPERATOR_(add, (b > 0 ? a > WARPTUNE_MAX_ - b : a < -WARPTUNE_MAX_ - b) ? WARPTUNE_BAD_ : a + b)
WARPTUNE_OPERATOR_(sub, warptune_add_(a, -b))
WARPTUNE_OPERATOR_(mul, b != 0 && (a < 0 ? -a : a) > WARPTUNE_MAX_ / (b < 0 ? -b : b) ? WARPTUNE_BAD_ : a * b)
WARPTUNE_OPERATOR_(div, b == 0 ? WARPTUNE_BAD_ : a / b - (a % b != 0 && (a < 0) != (b < 0)))
WARPTUNE_OPERATOR_(mod, b == 0 ? WARPTUNE_BAD_ : a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0))
WARPTUNE_OPERATOR_(ceil_div, warptune_sub_(0, warptune_div_(-a, b)))
WARPTUNE_OPERATOR_(round_up, warptune_mul_(warptune_ceil_div_(a, b), b))
WARPTUNE_OPERATOR_(pow, b < 0 || b > 64 ? WARPTUNE_BAD_
                        : b == 0        ? 1
                                        : warptune_mul_(a, warptune_pow_(a, b - 1)))
WARPTUNE_OPERATOR_(shl, warptune_mul_(a, warptune_pow_(2, b)))
WARPTUNE_OPERATOR_(shr, warptune_div_(a, warptune_pow_(2, b)))
WARPTUNE_OPERATOR_(gcd, b == 0 ? (a < 0 ? -a : a) : warptune_gcd_(b, a % b))
WARPTUNE_OPERATOR_(floor_log, a < 1 ? WARPTUNE_BAD_ : a < b ? 0 : 1 + warptune_floor_log_(a / b, b))
WARPTUNE_OPERATOR_(ceil_log, a == 1 ? 0 : warptune_add_(warptune_floor_log_(a - 1, b), 1))
WARPTUNE_OPERATOR_(bit_and, (a & b))
WARPTUNE_OPERATOR_(bit_or, a | b)
WARPTUNE_OPERATOR_(bit_xor, a ^ b)
WARPTUNE_OPERATOR_(min, b < a ? b : a)
WARPTUNE_OPERATOR_(max, b > a ? b : a)
WARPTUNE_OPERATOR_(lt, a < b)
WARPTUNE_OPERATOR_(le, a <= b)
WARPTUNE_OPERATOR_(gt, a > b)
WARPTUNE_OPERATOR_(ge, a >= b)
WARPTUNE_OPERATOR_(eq, a == b)
WARPTUNE_OPERATOR_(ne, a != b)

WARPTUNE_TUNED_FUNCTION warptune_int_ warptune_if_(warptune_int_ test, warptune_int_ a, warptune_int_ b) {
  return test == WARPTUNE_BAD_ ? test : test != 0 ? a : b;
}
WARPTUNE_TUNED_FUNCTION warptune_int_ warptune_and_(warptune_int_ a, warptune_int_ b) {
  return warptune_if_(a, b, a);
}
WARPTUNE_TUNED_FUNCTION warptune_int_ warptune_or_(warptune_int_ a, warptune_int_ b) {
  return warptune_if_(a, a, b);
}
WARPTUNE_TUNED_FUNCTION int warptune_holds_(warptune_int_ a) { return a != 0 && a != WARPTUNE_BAD_; }

/* Checks a launch, given as repeats, grid, block, shared bytes and the most of those, and keeps the first. */
WARPTUNE_TUNED_FUNCTION int warptune_launch_(warptune_tuned_choice* first, const warptune_int_* launch) {
  const warptune_int_ most[] = {2147483647, 65535, 65535, 1024, 1024, 64};
  if (launch[0] <= 0) return launch[0] == 0;
  for (int i = 0; i < 6; ++i) {
    if (launch[1 + i] < 1 || launch[1 + i] > most[i]) return 0;
  }
  if (launch[4] * launch[5] * launch[6] > 1024 || launch[7] < 0 || launch[7] > launch[8]) return 0;
  if (!first || first->grid[0] != 0) return 1;
  for (int i = 0; i < 3; ++i) {
    first->grid[i] = launch[1 + i];
    first->block[i] = launch[4 + i];
  }
  first->shared_bytes = launch[7];
  return 1;
}

typedef struct warptune_entry_ {
  warptune_tuned_gpu gpu; /* Its arch is zero if it serves no other GPU. */
  const char* const* labels;
  const warptune_int_* size;
  int config;
  double time_us;
  /* Null in the last entries, which say where a configuration failed. */
  int (*is_legal)(const warptune_int_* size, warptune_int_ sms, warptune_tuned_choice* choice);
} warptune_entry_;

WARPTUNE_TUNED_FUNCTION int warptune_same_text_(const char* a, const char* b) {
  while (a && *a && *a == *b) ++a, ++b;
  return a && *a == *b;
}

/* |log2(a / b)|, without the maths library. */
WARPTUNE_TUNED_FUNCTION double warptune_doublings_(warptune_int_ a, warptune_int_ b) {
  double ratio = a > b ? (double)a / (double)b : (double)b / (double)a, sum = 0;
  for (; ratio >= 2; ratio /= 2) sum += 1;
  const double z = (ratio - 1) / (ratio + 1);
  double power = z;
  for (int n = 1; n < 20; n += 2, power *= z * z) sum += 2 * power / n / 0.6931471805599453;
  return sum;
}

/* As in the lookup library: odd sizes favour other variants than their round neighbours. Negative for
 * other labels. */
WARPTUNE_TUNED_FUNCTION double warptune_distance_(const warptune_entry_* entry, const warptune_int_* size,
                                                  const char* const* labels) {
  double squares = 0, misalignment = 0;
  for (int i = 0; entry->labels[i]; ++i) {
    if (!warptune_same_text_(labels[i], entry->labels[i])) return -1;
  }
  for (int i = 0; entry->size[i]; ++i) {
    const warptune_int_ a = size[i], b = entry->size[i];
    if (a < 1) return -1;
    squares += warptune_doublings_(a, b) * warptune_doublings_(a, b);
    misalignment += 0.35 * (((a % 2 == 0) != (b % 2 == 0)) + ((a % 4 == 0) != (b % 4 == 0)));
  }
  if (squares == 0) return misalignment;
  double root = 1 + squares;
  for (int step = 0; step < 64; ++step) root = (root + squares / root) / 2;
  return root + misalignment;
}

WARPTUNE_TUNED_FUNCTION int warptune_same_gpu_(const warptune_entry_* entry, warptune_tuned_gpu gpu) {
  return warptune_same_text_(gpu.name, entry->gpu.name) &&
         (gpu.sm_count == entry->gpu.sm_count || gpu.sm_count == 0 || entry->gpu.sm_count == 0);
}

/* As in the lookup library: if a dimension can be doubled without a larger grid, half of the threads are
 * idle. `choice` is the entry's launch at the caller's size. */
WARPTUNE_TUNED_FUNCTION double warptune_idle_cost_(const warptune_entry_* entry, const warptune_int_* size,
                                                   warptune_int_ sms, const warptune_tuned_choice* choice) {
  warptune_int_ larger[65] = {0};
  int count = 0, doublings = 0;
  for (; size[count] && count < 64; ++count) larger[count] = size[count];
  for (int i = 0; i < count && !size[count]; larger[i] = size[i], ++i) {
    int idle = 0;
    for (int step = 0; size[i] <= entry->size[i] / 2 && step < 12 && larger[i] <= WARPTUNE_MAX_ / 2; ++step) {
      warptune_tuned_choice next = {WARPTUNE_TUNED_NONE, -1, 0, {0, 0, 0}, {0, 0, 0}, 0};
      larger[i] *= 2;
      if (!entry->is_legal(larger, sms, &next)) break;
      if (next.grid[0] * next.grid[1] * next.grid[2] > choice->grid[0] * choice->grid[1] * choice->grid[2]) {
        doublings += idle;
        break;
      }
      idle += larger[i] <= entry->size[i];
    }
  }
  return doublings > 1 ? 4 * (doublings - 1) : 0;
}

WARPTUNE_TUNED_FUNCTION warptune_tuned_choice warptune_choose_(const warptune_entry_* entries, int count,
                                                               warptune_tuned_gpu gpu,
                                                               const warptune_int_* size,
                                                               const char* const* labels) {
  const warptune_tuned_choice none = {WARPTUNE_TUNED_NONE, -1, 0, {0, 0, 0}, {0, 0, 0}, 0};
  const warptune_entry_* const end = entries + count;
  warptune_tuned_choice best = none;
  double best_distance = 0;
  const warptune_int_* served = 0; /* The latest stored size that had a legal configuration. */
  for (const warptune_entry_* entry = entries; entry != end && entry->is_legal; ++entry) {
    const int same_gpu = warptune_same_gpu_(entry, gpu);
    if (!same_gpu && (gpu.arch == 0 || gpu.arch != entry->gpu.arch)) continue;
    double distance = warptune_distance_(entry, size, labels);
    warptune_tuned_choice choice = none;
    choice.match = !same_gpu       ? WARPTUNE_TUNED_SIMILAR_GPU
                   : distance == 0 ? WARPTUNE_TUNED_EXACT
                                   : WARPTUNE_TUNED_NEAREST_SIZE;
    if (distance < 0 || entry->size == served || choice.match > best.match ||
        (choice.match == best.match && distance >= best_distance))
      continue;
    int failed = 0;
    for (const warptune_entry_* other = end - 1; choice.match != WARPTUNE_TUNED_EXACT && !other->is_legal;
         --other) {
      failed |= other->config == entry->config && warptune_same_gpu_(other, gpu) &&
                warptune_distance_(other, size, labels) == 0;
    }
    const warptune_int_ sms = gpu.sm_count > 0 ? gpu.sm_count : entry->gpu.sm_count;
    if (failed || !entry->is_legal(size, sms, &choice)) continue;
    served = entry->size;
    distance += warptune_idle_cost_(entry, size, sms, &choice);
    if (choice.match == best.match && distance >= best_distance) continue;
    choice.config = entry->config;
    choice.time_us = entry->time_us;
    best = choice;
    best_distance = distance;
  }
  return best;
}

#endif
