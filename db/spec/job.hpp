#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "db/expr/element_type.hpp"
#include "db/model/gpu.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

// A spec's rules, worked out for one GPU, problem and configuration. Functions here throw InputError when
// an expression fails.

using Extent = std::array<std::int64_t, 3>;

inline bool is_compared(Role role) { return role == Role::Output || role == Role::InOut; }

/// An array argument. Its position in Job::buffers is the same for every configuration of a spec.
struct Buffer {
  std::string name;
  Role role = Role::Input;
  ElementType type = ElementType::F32;
  std::int64_t count = 0;
  std::int64_t alignment = 1;
  std::string symbol;

  std::int64_t bytes() const { return count * static_cast<std::int64_t>(size_of(type)); }
};

struct TensorMap {
  std::size_t buffer = 0;
  ElementType type = ElementType::F32;
  std::vector<std::int64_t> shape, box;
  std::int64_t swizzle_bytes = 0;
};

/// A kernel argument: a position in Job::buffers, a scalar's bytes, or a tensor map.
using Operand = std::variant<std::size_t, std::string, TensorMap>;

struct Step {
  std::string kernel;
  Extent grid{1, 1, 1}, block{1, 1, 1};
  std::int64_t shared_bytes = 0;
  std::vector<Operand> operands;
  std::int64_t repeat = 1;  ///< At least 1.
  std::optional<std::pair<std::size_t, std::size_t>> swap;

  /// The buffer that stands in the place of `buffer` in a repetition, counted from 0.
  std::size_t buffer_in(std::int64_t repetition, std::size_t buffer) const;
  /// Whether any repetition is passed the buffer.
  bool uses(std::size_t buffer) const;
};

struct Job {
  std::vector<Buffer> buffers;
  std::vector<Step> setup, timed, finish;
  /// Destination and source of copies that end the timed part, where swaps leave a result in other memory.
  std::vector<std::pair<std::size_t, std::size_t>> copies;

  /// Setup, timed and finish.
  std::vector<const Step*> steps() const;
};

/// What the names gpu_arch, gpu_sms, gpu_shared_bytes and gpu_l2_bytes, and the problem's, stand for.
Bindings base_scope(const Gpu& gpu, const Problem& problem);

/// The base scope, the configuration and the derived names. A derived name whose expression fails is left
/// out, so it is an error only where it is used.
Bindings make_scope(const Spec& spec, const Gpu& gpu, const Problem& problem, const Config& config);

/// The first constraint or `when` that the scope breaks, as text.
std::optional<std::string> broken_rule(const Spec& spec, const Bindings& scope);

Job make_job(const Spec& spec, const Bindings& scope);

/// For a reference kernel: `setup` holds its initialize launches, and `timed` the others.
Job make_reference_job(const Spec& spec, const Bindings& scope);

/// The first of the GPU's limits on blocks, grids and dynamic shared memory that the job breaks.
std::optional<std::string> broken_limit(const Job& job, const Gpu& gpu);

/// The macros that the source is compiled with, as name and replacement. Booleans are 1 and 0. A string
/// that is an identifier also defines NAME_value as 1, for use in #if.
std::vector<std::pair<std::string, std::string>> macros(const Spec& spec, const Bindings& scope);

}  // namespace warptune
