/* Tunes a kernel on the calling program's own arrays, and stores the winner for lookup and the launch
 * library. Link with -lwarptune_tune. It needs no CUDA header.
 *
 * Candidates run in another process, on copies of the arrays. So they never change the caller's memory, and
 * one that crashes leaves the caller's CUDA context alive. Every callback runs on the thread that called the
 * library. Threads may tune at the same time. No function throws, aborts or prints.
 */
#ifndef WARPTUNE_TUNE_H
#define WARPTUNE_TUNE_H

#include <warptune/launch.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The arguments of one call of a kernel, as for warptune_launch: every input and inout array, and any scalars
 * that the spec lets a caller choose. Arrays on the GPU belong to the device's primary context, as those of
 * the CUDA runtime do. The library waits for the work that is queued there before it reads them. */
typedef struct warptune_data {
  const warptune_argument* arguments;
  size_t argument_count;
  const warptune_argument* expected; /* Null, or the right contents of every output and inout array. An entry
                                      * whose `data` is null leaves that array unchecked. */
  size_t expected_count;
  int on_host; /* Nonzero if all arrays are in host memory. Otherwise each may be in either. */
} warptune_data;

/* Later releases may add fields at the end. */
typedef struct warptune_progress {
  int64_t evaluated; /* The candidates that were measured so far. */
  double elapsed_s;
  double left_s;  /* An estimate, or a negative number while there is none. */
  double best_us; /* Zero until a candidate has passed. */
} warptune_progress;

/* Start from WARPTUNE_TUNING. Zero and null mean "not given". Later releases may add fields at the end. */
typedef struct warptune_tuning {
  size_t struct_size;
  /* The caller's data. Without any, the spec's fills make the inputs. The right outputs come from
   * `data.expected`, or else from `reference`, or else from the spec's reference. */
  warptune_data data;

  void* context; /* The first argument of every callback. */
  /* Gets copies of the arguments, in their order and their kind of memory, and writes the right outputs into
   * them. Returns nonzero to fail. It runs once, and again if an inout array holds the right answer already.
   */
  int (*reference)(void* context, const warptune_argument* copies, size_t count);
  /* Replaces `data` for a caller that makes its data on request. It fills in `made` and returns zero. The
   * memory must stay valid until the tuning ends, or until `release_data`. `zeroed` is a null-terminated list
   * of inout arrays for which `made` must expect what follows from initial contents of zero. */
  int (*make_data)(void* context, const int64_t* dimensions, size_t dimension_count,
                   const char* const* zeroed, warptune_data* made);
  int makes_expected;    /* Nonzero if `make_data` gives expected outputs. */
  int makes_other_sizes; /* Nonzero if `make_data` serves any size. The winner is then checked at others too.
                          */
  /* Is called about ten times per second. Returning nonzero cancels, and keeps what was measured. */
  int (*progress)(void* context, const warptune_progress* progress);
  void (*note)(void* context, const char* text); /* Gets each warning. */
  warptune_rule rule;

  /* These are the options of `warptune tune` with the same names. */
  double budget_s;
  int64_t max_evals;
  const char* strategy;
  uint64_t seed;
  double timeout_s;
  int32_t device;
  int fresh;

  /* These are for a range of sizes, which needs `makes_other_sizes` or the spec's own data. */
  double mean_loss; /* 0.02 stands for 2%. */
  double worst_loss;
  int64_t configs;
  /* Is called between the sizes. The memory that `make_data` has given so far may then be freed. */
  void (*release_data)(void* context);

  int counters; /* Nonzero to read the hardware counters that `warptune explain` uses, on the same data. */

  /* These are for a caller that is a tuner itself. Each JSON text is an object. */
  /* Returns the text of the spec's main source for a candidate, which must stay valid until the next call, or
   * null to fail. `scope_json` is as for a rule. */
  const char* (*source)(void* context, const char* scope_json);
  /* Gets every output and inout array of `data` after a candidate's run, as bytes in host memory. Returns 0
   * if they are right, 1 if they are wrong, and a negative number to fail. */
  int (*outputs)(void* context, const char* config_json, const warptune_argument* arrays, size_t count);
  int judges_outputs; /* Nonzero if `outputs` really checks them, so that the run counts as verified. */
  /* Gets each candidate's result (see docs/tune-api.md), and again if it fails in the finals. It may set
   * *cost to a positive number, which the search then minimises in place of the time. Returning nonzero
   * cancels. */
  int (*result)(void* context, const char* result_json, double* cost);
  int32_t samples; /* Times every candidate exactly this often, and gives `result` the samples. */
  int energy;      /* Nonzero to give `result` each candidate's energy, which takes about a second. */
  /* Nonzero if `rule` never leaves a candidate out. It is then asked only about those that are tried. */
  int rule_accepts_all;
} warptune_tuning;

/* clang-format off */
#define WARPTUNE_TUNING {sizeof(warptune_tuning), {0, 0, 0, 0, 0}, \
                         0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
/* clang-format on */

/* Returns the message of the calling thread's latest failure in this library. It is valid until the next. */
WARPTUNE_API const char* warptune_tune_last_error(void);

/* Frees a text that this library has returned. Null is allowed. */
WARPTUNE_API void warptune_tune_free(char* text);

/* Tunes one kernel at one size, or over a range such as "rows=1..4096". `db_path` is as for warptune_open. Of
 * the request, `kernel` is a spec's path, a spec's JSON text or the name of a built-in kernel, and `size`,
 * `dimensions`, `where`, `cache` and `objective` are used. On success, *result_json describes the winner and
 * every candidate (see docs/tune-api.md), and otherwise it is null. `result_json` itself may be null. It
 * fails if no candidate passes. */
WARPTUNE_API warptune_status warptune_tune(const char* db_path, const warptune_request* request,
                                           const warptune_tuning* tuning, char** result_json);

/* Runs one configuration once, and stores nothing. `config_json` is an object such as the "config" of an
 * answer. *failure is null if the outputs are right, and otherwise says what went wrong. */
WARPTUNE_API warptune_status warptune_verify(const warptune_request* request, const warptune_tuning* tuning,
                                             const char* config_json, char** failure);

/* Reads a spec as warptune_tune does, and returns it as JSON with every default filled in. */
WARPTUNE_API warptune_status warptune_spec_json(const char* spec, char** json);

/* Describes a kernel's declaration without compiling it. `source_json` is an object with a spec's keys for
 * the source, and `kernel` may be null if that has only one kernel. The result has the kernel's "name",
 * "function" (true for a host function, whose stream is left out), and the lists "template" and "parameters".
 * Each item has "name", "declared", "type" (such as "f32", or null), "components", "pointer", "const",
 * "default", "texture", and a struct's "members", which are such items. */
WARPTUNE_API warptune_status warptune_signature_json(const char* source_json, const char* kernel,
                                                     char** json);

#ifdef __cplusplus
}
#endif

#endif
