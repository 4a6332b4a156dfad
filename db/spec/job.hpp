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

// A Job is a spec with its expressions evaluated for one GPU, problem and configuration. It has the arrays
// (Buffer) and the kernel launches (Step) as plain numbers. The functions here throw InputError if an
// expression fails to evaluate.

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
  bool from_caller = false;  ///< See Argument::from_caller.

  std::int64_t bytes() const { return count * static_cast<std::int64_t>(size_of(type)); }
};

struct TensorMap {
  std::size_t buffer = 0;
  ElementType type = ElementType::F32;
  std::vector<std::int64_t> shape, box;
  std::int64_t swizzle_bytes = 0;
};

struct ScalarOperand {
  std::string bytes;
  ElementType type = ElementType::I32;
  std::string name;  ///< The name of its Argument.
};

/// A kernel argument: a position in Job::buffers, a scalar, or a tensor map.
using Operand = std::variant<std::size_t, ScalarOperand, TensorMap>;

struct Step {
  std::string kernel;
  Extent grid{1, 1, 1}, block{1, 1, 1};
  std::int64_t shared_bytes = 0;
  std::vector<Operand> operands;
  std::int64_t repeat = 1;  ///< The number of launches, which is at least 1.
  std::optional<std::pair<std::size_t, std::size_t>> swap;

  /// Returns the buffer that is passed in place of `buffer` in the given repetition, which counts from 0.
  std::size_t buffer_in(std::int64_t repetition, std::size_t buffer) const;
  /// Returns whether the buffer is passed to the kernel in any repetition.
  bool uses(std::size_t buffer) const;
};

struct Job {
  std::vector<Buffer> buffers;
  std::vector<Step> setup, timed, finish;
  /// The destination and source of each copy that ends the timed launches. A copy is needed where swapping
  /// leaves a result in another array's memory.
  std::vector<std::pair<std::size_t, std::size_t>> copies;

  /// Returns the steps of `setup`, `timed` and `finish`, in that order.
  std::vector<const Step*> steps() const;
};

/// Returns the problem's dimensions and labels, with gpu_arch, gpu_sms, gpu_shared_bytes and gpu_l2_bytes.
Bindings base_scope(const Gpu& gpu, const Problem& problem);

/// Returns the base scope with the configuration and the derived and computed names added. A derived name
/// whose expression fails is left out, so that it causes an error only where it is used.
Bindings make_scope(const Spec& spec, const Gpu& gpu, const Problem& problem, const Config& config);

/// Describes the first constraint, `when` or CallerRule that the scope violates. Returns nothing if all of
/// them hold.
std::optional<std::string> broken_rule(const Spec& spec, const Bindings& scope);

Job make_job(const Spec& spec, const Bindings& scope);

/// Makes the reference kernel's job. `setup` gets its `initialize` launches, and `timed` gets the others.
Job make_reference_job(const Spec& spec, const Bindings& scope);

/// Describes the first of the GPU's limits on blocks, grids and dynamic shared memory that the job exceeds.
std::optional<std::string> broken_limit(const Job& job, const Gpu& gpu);

/// Returns the name and replacement of each macro that the source is compiled with. Booleans become 1 and 0.
/// A string that is an identifier also defines NAME_value as 1, for use in #if.
std::vector<std::pair<std::string, std::string>> macros(const Spec& spec, const Bindings& scope);

}  // namespace warptune
