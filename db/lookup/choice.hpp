#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/base/error.hpp"
#include "db/model/records.hpp"
#include "db/spec/job.hpp"

namespace warptune {

/// Weakest first, with the numbers of warptune_match.
enum class Match { Default, SimilarGpu, NearestSize, Exact };

std::string_view name_of(Match match);
Match parse_match(std::string_view name);  ///< Throws InputError.

/// One version of a kernel.
struct KernelVersion {
  Spec spec;
  std::string fingerprint;
};

struct LookupRequest {
  std::string kernel;
  std::shared_ptr<const KernelVersion> version;  ///< The caller's own spec, if it has one.
  std::string fingerprint;                       ///< Or only its fingerprint.

  std::string size;
  std::vector<std::int64_t> dimensions;  ///< The first ones; they override `size`.

  /// The GPU is `device`; else `gpu_name` and `arch`; else the only one that the kernel was tuned on.
  std::optional<Gpu> device;
  std::string gpu_name;
  int arch = 0;
  std::string driver, compiler;  ///< Empty if unknown.

  Bindings pins;
  std::int64_t alignment = 0;  ///< Of every array of the caller's. Zero: any that is needed.
  CacheMode cache = CacheMode::Cold;
  Objective objective = Objective::Time;
  Match accept = Match::Default;
};

struct Provenance {
  Run run;
  std::string database;
  Timing timing;
  double energy_j = 0;
};

/// A configuration that is legal for the GPU and the problem that were asked about.
struct Choice {
  std::string kernel;
  Gpu gpu;
  Problem problem;
  Match match = Match::Default;
  Config config;

  std::shared_ptr<const KernelVersion> version;  ///< Null for a kernel that is known by imports alone.
  Job job;                                       ///< Empty without a version.

  std::optional<Provenance> source;  ///< Nothing for a default.
  std::string stale_reason;          ///< Empty unless it was measured on another version.
  std::string toolchain_change;

  /// What the spec's expressions see; it needs a version. It is made anew, being larger than all the rest.
  Bindings scope() const { return make_scope(version->spec, gpu, problem, config); }
};

/// The question is sound, but nothing legal matches it as well as it demands.
class NoAnswer : public Error {
 public:
  using Error::Error;
};

class UnknownKernel : public InputError {
 public:
  using InputError::InputError;
};

/// One line of JSON, whose fields are a public interface.
std::string to_json(const Choice& choice);

/// The macros as -D flags, quoted for a POSIX shell where they need it.
std::string to_defines(const Choice& choice);

}  // namespace warptune
