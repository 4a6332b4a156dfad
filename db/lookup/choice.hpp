#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/base/error.hpp"
#include "db/model/records.hpp"
#include "db/spec/job.hpp"

namespace warptune {

/// How well an answer matches, weakest first. The values are those of warptune_match.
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
  std::string fingerprint;                       ///< The caller's version, if it has no spec.

  std::string size;
  std::vector<std::int64_t> dimensions;  ///< The leading dimensions. They override `size`.

  /// The GPU is `device` if that is set, or else is given by `gpu_name` and `arch`. Without any of them, it
  /// is the only GPU that the kernel was tuned on.
  std::optional<Gpu> device;
  std::string gpu_name;
  int arch = 0;
  std::string driver, compiler;  ///< Empty if unknown.

  Bindings pins;
  std::int64_t alignment = 0;  ///< Of the caller's arrays, in bytes. Zero accepts any requirement.
  CacheMode cache = CacheMode::Cold;
  Objective objective = Objective::Time;
  Match accept = Match::Default;
  std::optional<double> max_distance;  ///< The largest Choice::distance that will do. It rules out a default.
  std::optional<double>
      max_error;  ///< The largest Finalist::max_error that will do. It rules out a default too.
  /// Whether the caller can launch only steps for which Step::is_plain holds.
  bool plain_launches_only = false;
};

struct Provenance {
  Run run;
  std::string database;
  Timing timing;
  double energy_j = 0;
  // These are the fields of Finalist with the same names.
  std::optional<double> kernel_time_us;
  std::optional<double> max_error;
  std::optional<std::vector<Problem>> checked_sizes;
};

/// A configuration that is legal for the GPU and the problem that were asked about.
struct Choice {
  std::string kernel;
  Gpu gpu;
  Problem problem;
  Match match = Match::Default;
  Config config;

  std::shared_ptr<const KernelVersion> version;  ///< Null if the kernel has only imported results.
  Job job;                                       ///< Empty without a version.

  std::optional<Provenance> source;  ///< Empty for a default.
  std::optional<SizeRange> range;    ///< The range whose rule chose the configuration, if one did.
  std::string stale_reason;          ///< Empty unless it was measured on another version.
  std::string toolchain_change;
  std::vector<std::string> caveats;  ///< See caveats.hpp.

  /// Returns how far the problem is from what was measured, in doublings of a dimension. That is zero if a
  /// range's rule chose it, and nothing for a default.
  std::optional<double> distance() const;

  /// Returns the names that the spec's expressions can use. `version` must be set. The scope is large, so it
  /// is not stored.
  Bindings scope() const { return make_scope(version->spec, gpu, problem, config); }
};

/// The request is valid, but no legal configuration matches as well as it demands.
class NoAnswer : public Error {
 public:
  using Error::Error;
};

class UnknownKernel : public InputError {
 public:
  using InputError::InputError;
};

/// Returns one line of JSON, whose fields are a public interface.
std::string to_json(const Choice& choice);

/// Returns the macros as -D flags, quoted for a POSIX shell where necessary.
std::string to_defines(const Choice& choice);

}  // namespace warptune
