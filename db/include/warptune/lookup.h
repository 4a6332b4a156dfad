/* Asks warptune's databases for the best configuration of a kernel. Link with -lwarptune.
 *
 *   warptune_db* db;
 *   warptune_answer* answer;
 *   warptune_request request = WARPTUNE_REQUEST("transpose", "8192x8192");
 *   if (warptune_open(NULL, &db) || warptune_lookup(db, &request, &answer)) puts(warptune_last_error());
 *
 * Every function may be called from any thread, on the same handles too. None throws, aborts, prints or
 * creates a file, apart from the one that WARPTUNE_RECORD names. Text is UTF-8. Given a null answer, an
 * accessor returns zero or "".
 */
#ifndef WARPTUNE_LOOKUP_H
#define WARPTUNE_LOOKUP_H

#include <stddef.h>
#include <stdint.h>

#define WARPTUNE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may add codes; treat any that is not WARPTUNE_OK as a failure. */
typedef enum warptune_status {
  WARPTUNE_OK = 0,
  WARPTUNE_NO_ANSWER = 1, /* Nothing legal matches as well as the request demands. */
  WARPTUNE_UNKNOWN_KERNEL = 2,
  WARPTUNE_INVALID_ARGUMENT = 3,
  WARPTUNE_DB_MISSING = 4,
  WARPTUNE_DB_LOCKED = 5,
  WARPTUNE_DB_DAMAGED = 6, /* Or not a warptune database at all. */
  WARPTUNE_DB_NEWER = 7,   /* Written by a later release. */
  WARPTUNE_IO_ERROR = 8,
  WARPTUNE_OUT_OF_MEMORY = 9,
  WARPTUNE_FAILED = 10,   /* Anything else, such as a compile or a driver call in the launch library. */
  WARPTUNE_CANCELLED = 11 /* A callback has stopped the tuning. */
} warptune_status;

/* Where an answer came from, weakest first. */
typedef enum warptune_match {
  WARPTUNE_MATCH_DEFAULT = 0,      /* The spec's default; nothing was measured. */
  WARPTUNE_MATCH_SIMILAR_GPU = 1,  /* Measured on another GPU. */
  WARPTUNE_MATCH_NEAREST_SIZE = 2, /* Measured on this GPU at another size, or chosen by a range's rule. */
  WARPTUNE_MATCH_EXACT = 3
} warptune_match;

/* Start from WARPTUNE_REQUEST. Zero and null mean "not given". Later releases may add fields at the end. */
typedef struct warptune_request {
  size_t struct_size;
  const char* kernel;
  const char* size;          /* "8192x4096" or "rows=8192,type=f16". What it leaves out keeps its default. */
  const int64_t* dimensions; /* The first dimensions as numbers, in the kernel's order. Overrides `size`. */
  size_t dimension_count;
  const char* gpu;         /* A name or a part of one ("H100"). Null: the calling thread's current GPU. */
  const char* where;       /* Parameters that the answer must have: "PAD=1,TILE=32". */
  const char* fingerprint; /* The caller's version of the kernel. It decides whether an answer is stale. */
  const char* driver; /* Versions to compare with the measurement's. The current GPU's driver is known. */
  const char* compiler;
  const char* cache;     /* Preferred if both were tuned: "cold" (the default) or "warm". */
  const char* objective; /* Preferred if both were tuned: "time" (the default) or "energy". */
  int64_t alignment;     /* Bytes that all of the caller's arrays are aligned to. Zero: any that is needed. */
  int32_t arch;          /* The architecture of a GPU that the databases lack: 90 for sm_90. */
  int32_t accept;        /* The weakest warptune_match that will do. */
  double max_distance;   /* The largest warptune_answer_distance that will do. It rules out a default. */
} warptune_request;

#define WARPTUNE_REQUEST(kernel, size) \
  {sizeof(warptune_request), (kernel), (size), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

typedef enum warptune_launch_kind {
  WARPTUNE_LAUNCH_KERNEL = 0,
  WARPTUNE_LAUNCH_FUNCTION = 1, /* A call of the host function that `kernel` names. */
  WARPTUNE_LAUNCH_MEMSET = 2
} warptune_launch_kind;

/* One launch of an answer, for the caller's size. Later releases may add fields at the end. */
typedef struct warptune_geometry {
  const char* kernel; /* Its C++ name, with template arguments. */
  uint32_t grid[3];
  uint32_t block[3];
  int64_t shared_bytes; /* Dynamic. */
  int64_t repeat;
  int32_t dependent; /* Nonzero if it was timed as a programmatic dependent launch. */
  int32_t carveout;  /* The preferred carve-out for shared memory in percent, or -1. */
  /* Only warptune_lookup_any_launch answers with other values than a kernel, 1 x 1 x 1, and zeros. */
  warptune_launch_kind kind;
  uint32_t cluster[3];
  int32_t cooperative;
  int32_t fit_grid; /* Nonzero if grid[0] must be cut to the blocks that can be resident at once. */
} warptune_geometry;

typedef struct warptune_db warptune_db;
typedef struct warptune_answer warptune_answer;

WARPTUNE_API const char* warptune_version(void);

/* The message of the calling thread's latest failure. Valid until its next one. */
WARPTUNE_API const char* warptune_last_error(void);

/* Opens the database at `path`. Null means the one named by WARPTUNE_DB, or else the user's database and,
 * with lower precedence, the shipped one. Winners are read now; warptune_refresh picks up later tuning.
 * On failure, *db is null. */
WARPTUNE_API warptune_status warptune_open(const char* path, warptune_db** db);
/* Reads the databases again if they have changed, and otherwise costs a few system calls. Other threads may
 * go on looking up. Unless `changed` is null, it says whether the handle has moved to a newer state since the
 * last refresh. On failure, the handle keeps the state that it has.
 *
 * A handle never mixes two states. If a lookup needs more than the winners, as for pins, and the file has
 * changed, the handle refreshes itself first. Answers that were already given never change. */
WARPTUNE_API warptune_status warptune_refresh(warptune_db* db, int* changed);
/* Closes a database. No lookup on it may be running. Its answers stay valid. */
WARPTUNE_API void warptune_close(warptune_db* db);

/* Reads an architecture such as "sm_90", "sm90a" or "9.0" as 90, for the `arch` of a request. */
WARPTUNE_API warptune_status warptune_parse_arch(const char* text, int32_t* arch);

/* Finds the best configuration that is legal for the request's size and GPU. Free the answer once.
 * On failure, *answer is null. It passes over any configuration that a grid, a block and shared memory are
 * not enough to launch. */
WARPTUNE_API warptune_status warptune_lookup(warptune_db* db, const warptune_request* request,
                                             warptune_answer** answer);
/* The same for a caller that honours the fields of warptune_geometry up to `fit_grid`. */
WARPTUNE_API warptune_status warptune_lookup_any_launch(warptune_db* db, const warptune_request* request,
                                                        warptune_answer** answer);
WARPTUNE_API void warptune_answer_free(warptune_answer* answer);

/* The pointers that the functions below return are valid until the answer is freed. */

WARPTUNE_API warptune_match warptune_answer_match(const warptune_answer* answer);
/* How far the size is from what was measured, in doublings of a dimension. It is zero if the rule of a
 * tuned range chose the answer, and -1 for a default or for null. */
WARPTUNE_API double warptune_answer_distance(const warptune_answer* answer);
/* The time measured at the source's size, on the source's GPU. Zero for a default. */
WARPTUNE_API double warptune_answer_time_us(const warptune_answer* answer);
/* That time without the fixed cost of measuring it. Zero if it is unknown. */
WARPTUNE_API double warptune_answer_kernel_time_us(const warptune_answer* answer);
/* The largest absolute difference from the reference's outputs. It is -1 if it is unknown, or for null. */
WARPTUNE_API double warptune_answer_max_error(const warptune_answer* answer);
/* The sizes other than the source's at which the configuration was verified. The count is -1 if they are
 * unknown, or for null. Past the end, the size is null. */
WARPTUNE_API int64_t warptune_answer_checked_size_count(const warptune_answer* answer);
WARPTUNE_API const char* warptune_answer_checked_size(const warptune_answer* answer, size_t index);
/* Reasons to trust the answer less, such as "unverified" or "unchecked_size". Past the end, the name is
 * null. Later releases may add names. */
WARPTUNE_API size_t warptune_answer_caveat_count(const warptune_answer* answer);
WARPTUNE_API const char* warptune_answer_caveat(const warptune_answer* answer, size_t index);
WARPTUNE_API const char* warptune_answer_source_gpu(const warptune_answer* answer);
WARPTUNE_API const char* warptune_answer_source_size(const warptune_answer* answer);
/* Whether it was measured on another version of the kernel, and if so, what changed. */
WARPTUNE_API int warptune_answer_stale(const warptune_answer* answer);
WARPTUNE_API const char* warptune_answer_stale_reason(const warptune_answer* answer);
/* How the driver or the compiler differs from the measurement's; "" if neither is known to. */
WARPTUNE_API const char* warptune_answer_toolchain_change(const warptune_answer* answer);

/* Parameters, sorted by name. Past the end, the name is null. */
WARPTUNE_API size_t warptune_answer_parameter_count(const warptune_answer* answer);
WARPTUNE_API const char* warptune_answer_parameter_name(const warptune_answer* answer, size_t index);
/* These fail for an unknown name, or a value that is not of that kind. Booleans are the integers 0 and 1,
 * and every value has a text. */
WARPTUNE_API warptune_status warptune_answer_int(const warptune_answer* answer, const char* name,
                                                 int64_t* value);
WARPTUNE_API warptune_status warptune_answer_float(const warptune_answer* answer, const char* name,
                                                   double* value);
WARPTUNE_API warptune_status warptune_answer_text(const warptune_answer* answer, const char* name,
                                                  const char** value);

/* The timed launches, in order. Imported results have none. Past the end, the launch is null. */
WARPTUNE_API size_t warptune_answer_launch_count(const warptune_answer* answer);
WARPTUNE_API const warptune_geometry* warptune_answer_launch(const warptune_answer* answer, size_t index);

/* The macros that the kernel was compiled with, as -D flags quoted for a shell. */
WARPTUNE_API const char* warptune_answer_defines(const warptune_answer* answer);
/* Everything, as `warptune best --json` prints it. */
WARPTUNE_API const char* warptune_answer_json(const warptune_answer* answer);

#ifdef __cplusplus
}
#endif

#endif
