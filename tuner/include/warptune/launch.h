/* Looks up a kernel's best configuration, compiles it through the disk cache and launches it on the caller's
 * stream. Link with -lwarptune_launch. It needs no CUDA header, and works beside the CUDA runtime API.
 *
 * A launcher is for one thread at a time; separate launchers are independent. No function throws, aborts or
 * prints.
 */
#ifndef WARPTUNE_LAUNCH_H
#define WARPTUNE_LAUNCH_H

#include <warptune/lookup.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of the spec's arrays in device memory, or a value for one of its scalars. A type such as "const f32"
 * marks an array as read-only, so that it is refused where the kernel writes. "const void" does only that.
 *
 * A vector or a struct is a scalar of the type "u8". The members of a struct that has "fields" may also be
 * passed by name, as "params.scale". For a texture, pass either its array, or a cudaTextureObject_t as a
 * scalar of the type "u64". */
typedef struct warptune_argument {
  const char* name;
  const void* data; /* An array's device address, or the host address of a scalar of `type`. */
  const char* type; /* The element type, such as "f32", "float32" or "float". Null skips the check. */
  int64_t count;    /* The number of elements, at least as many as the kernel uses, or a value below. */
} warptune_argument;

#define WARPTUNE_ANY_COUNT (-1) /* An array whose length is not checked. */
#define WARPTUNE_SCALAR (-2)    /* A scalar. Its type must be given. */

#define WARPTUNE_ANY_DEVICE (-1) /* Stands for no particular GPU, in place of an ordinal. */

/* The parts of a spec's job, to be combined with |. */
typedef enum warptune_part {
  WARPTUNE_PART_SETUP = 1,  /* Packs inputs into the configuration's own layout. */
  WARPTUNE_PART_TIMED = 2,  /* The launches that were tuned. */
  WARPTUNE_PART_FINISH = 4, /* Unpacks outputs. */
  WARPTUNE_PART_ALL = 7
} warptune_part;

/* Completes a spec that has the key "computed". `scope` is a JSON object with the dimensions, labels,
 * parameters and derived names of one configuration. The function writes one value for each computed name and
 * returns 1, or returns 0 to forbid the configuration, or returns -1 to fail. */
typedef int (*warptune_rule)(void* context, const char* scope, int64_t* values, size_t value_count);

typedef struct warptune_launcher warptune_launcher;

/* Returns the message of the calling thread's latest failure in this library. It is valid until the next. */
WARPTUNE_API const char* warptune_launch_last_error(void);

/* Creates a launcher. `db_path` is as for warptune_open. The request is copied, and its fields `kernel`,
 * `size` (for its labels and the dimensions that launches leave out), `where`, `fingerprint`, `cache`,
 * `objective` and `accept` are used. It needs no GPU yet. On failure, *launcher is null.
 *
 * `kernel` may also be a spec: its JSON text, whose paths are relative to the working folder, or the path of
 * its file or folder, unless a stored or built-in kernel has that name. The launcher then always runs that
 * version. It needs no database, not even a named one, and runs the spec's default until there is a result.
 */
WARPTUNE_API warptune_status warptune_launcher_create(const char* db_path, const warptune_request* request,
                                                      warptune_launcher** launcher);
/* Picks up later tuning, as warptune_refresh does. If the databases have changed, every size is looked up
 * again at its next launch, with the kernel's current source unless it was given a spec, so run any setup
 * launches again. Until then a size keeps its configuration. Work that is already queued is not affected. On
 * failure, the launcher goes on as before. `changed` may be null. */
WARPTUNE_API warptune_status warptune_launcher_refresh(warptune_launcher* launcher, int* changed);

/* Sets the GPU of later launches, by its ordinal, which saves a query of the driver per array. The caller
 * vouches that the GPU can use the arrays. WARPTUNE_ANY_DEVICE restores the default. It makes no driver call.
 */
WARPTUNE_API warptune_status warptune_launcher_set_device(warptune_launcher* launcher, int device);

/* Gives the rule to a launcher whose spec has the key "computed". The launcher calls it when it looks a size
 * up. */
WARPTUNE_API warptune_status warptune_launcher_set_rule(warptune_launcher* launcher, warptune_rule rule,
                                                        void* context);

/* Looks a size up for the launcher's device, or else the current context, without compiling or launching.
 * warptune_launcher_answer_json then returns the answer, which assumes that the arrays are fully aligned. */
WARPTUNE_API warptune_status warptune_launcher_choose(warptune_launcher* launcher, const int64_t* dimensions,
                                                      size_t dimension_count);

/* Waits for the work of the contexts that the launcher launched in, and frees its modules and scratch arrays.
 * Call it before destroying or resetting such a context, after the last run of any graph that captured a
 * launch, and not during a capture. */
WARPTUNE_API void warptune_launcher_destroy(warptune_launcher* launcher);

/* Queues the timed launches on `stream` (a cudaStream_t or a CUstream). `dimensions` are the kernel's
 * dimensions in the spec's order; the last ones may be left out.
 *
 * They run on the launcher's device, or else on the stream's. With a default stream, they run in the current
 * context if that can use the arrays, and otherwise on the arrays' GPU. A stream or an array that does not
 * suit that GPU is refused. The thread's context stays as it was, but a thread without one may get the
 * primary context of device 0. The stream may be capturing a graph, even at the first launch.
 *
 * Pass every array that those launches use. A scratch array may be left to the launcher, unless setup or
 * finish launches use it too. Scalars are computed from the spec, but one that is a constant there may be
 * passed to override it. If an array is not aligned as the winner needs, the best configuration that suits it
 * runs instead. The first call at a size may compile. */
WARPTUNE_API warptune_status warptune_launch(warptune_launcher* launcher, const int64_t* dimensions,
                                             size_t dimension_count, const warptune_argument* arguments,
                                             size_t argument_count, void* stream);

/* Like warptune_launch, but queues any parts of the job. With all three, the launcher can own every scratch
 * array. */
WARPTUNE_API warptune_status warptune_launch_parts(warptune_launcher* launcher, unsigned parts,
                                                   const int64_t* dimensions, size_t dimension_count,
                                                   const warptune_argument* arguments, size_t argument_count,
                                                   void* stream);

/* Returns the answer behind the latest launch or choice, as `warptune best --json` prints it, or "" before
 * the first. It is valid until the next call on the launcher. */
WARPTUNE_API const char* warptune_launcher_answer_json(warptune_launcher* launcher);

/* The remaining functions are for callers that do not link against CUDA, and any thread may call them. Their
 * `device` says whose default stream is meant, and WARPTUNE_ANY_DEVICE means that of the current context. */

/* Finds the GPU whose memory an array is in. It gives WARPTUNE_ANY_DEVICE for host and managed memory. */
WARPTUNE_API warptune_status warptune_array_device(const void* array, int* device);

/* Makes later work on `stream` wait for what is now queued on `producer`, without blocking the host. It does
 * nothing if only one of the two is being captured, because a graph cannot depend on work outside it. */
WARPTUNE_API warptune_status warptune_stream_wait(void* stream, void* producer, int device);

/* Waits for the stream's work. A stream that is being captured is refused, and its capture stays valid. */
WARPTUNE_API warptune_status warptune_stream_synchronize(void* stream, int device);

/* Sets *capturing to 1 if the stream is being captured into a graph, and otherwise to 0. */
WARPTUNE_API warptune_status warptune_stream_is_capturing(void* stream, int* capturing);

#ifdef __cplusplus
}
#endif

#endif
