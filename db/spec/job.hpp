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

inline bool is_array(Role role) { return role == Role::Input || role == Role::Scratch || is_compared(role); }

/// A number, or a run of numbers of one type, in each item of an array of structs.
struct ItemField {
  std::string path;  ///< Its name in C++, such as "bounds.low".
  std::int64_t offset = 0;
  ElementType type = ElementType::F32;
  std::int64_t count = 1;

  std::int64_t bytes() const { return count * static_cast<std::int64_t>(size_of(type)); }
};

/// An array argument. Its position in Job::buffers is the same for every configuration of a spec.
struct Buffer {
  std::string name;
  Role role = Role::Input;
  ElementType type = ElementType::F32;
  std::int64_t count = 0;
  std::int64_t alignment = 1;
  std::string symbol;
  bool from_caller = false;     ///< See Argument::from_caller.
  std::int64_t components = 1;  ///< The elements in each item of a vector type, or the bytes in each struct.
  std::vector<ItemField> fields;  ///< An array of structs has these, and the type U8.

  std::int64_t bytes() const { return count * static_cast<std::int64_t>(size_of(type)); }
};

struct TensorMap {
  std::size_t buffer = 0;
  ElementType type = ElementType::F32;
  std::vector<std::int64_t> shape, box;
  std::int64_t swizzle_bytes = 0;
};

/// These follow the order of CUfilter_mode and CUaddress_mode.
enum class TextureFilter { Point, Linear };
enum class TextureAddress { Wrap, Clamp, Mirror, Border };

struct Texture {
  std::size_t buffer = 0;
  std::string name;  ///< The name of its Argument.
  ElementType type = ElementType::F32;
  std::int64_t channels = 1;
  std::int64_t width = 0, height = 0, pitch = 0;  ///< They count texels. Linear memory has no height.
  TextureFilter filter = TextureFilter::Point;
  TextureAddress address = TextureAddress::Clamp;
  bool normalized_coordinates = false, normalized_values = false;

  std::int64_t texel_bytes() const { return channels * static_cast<std::int64_t>(size_of(type)); }
  friend auto operator<=>(const Texture&, const Texture&) = default;
};

struct ScalarOperand {
  std::string bytes;  ///< One element, or several.
  ElementType type = ElementType::I32;
  std::string name;  ///< The name of its Argument.
};

/// A kernel's argument, or a member of one: a position in Job::buffers, a scalar, a tensor map or a texture.
using Operand = std::variant<std::size_t, ScalarOperand, TensorMap, Texture>;

std::int64_t size_of(const Operand& operand);

/// Returns the position in Job::buffers of the array that the operand gives access to, if there is one.
std::optional<std::size_t> buffer_of(const Operand& operand);

/// A struct that is passed by value. Its members, including those of nested structs, are consecutive
/// operands.
struct StructArgument {
  struct Member {
    std::string path;         ///< Its name in C++, such as "bounds.low".
    std::int64_t offset = 0;  ///< Where C's rules put it. The compiler has the last word (see signature.hpp).
  };
  std::string name;
  std::size_t first_operand = 0;
  std::int64_t bytes = 0;
  std::vector<Member> members;
};

/// One argument of a launch. It is either a single operand, or a struct that starts at that operand.
struct StepArgument {
  std::size_t operand = 0;
  const StructArgument* as_struct = nullptr;
};

/// What a launch has besides its grid, block and shared memory.
struct LaunchAttributes {
  Extent cluster{1, 1, 1};  ///< The blocks in a thread block cluster.
  bool cooperative = false;
  bool dependent =
      false;  ///< Whether it is a programmatic dependent launch, which may overlap the one before.
  bool fit_grid = false;  ///< Whether the grid's x is cut to the blocks that can be resident at once.
  std::optional<std::int64_t> carveout;  ///< The preferred share of L1 for shared memory, in percent, or -1.

  bool has_cluster() const { return cluster != Extent{1, 1, 1}; }
};

struct Step {
  std::string kernel;
  Extent grid{1, 1, 1}, block{1, 1, 1};
  std::int64_t shared_bytes = 0;
  std::vector<Operand> operands;
  std::int64_t repeat = 1;  ///< The number of launches, which is at least 1.
  std::optional<std::pair<std::size_t, std::size_t>> swap;
  LaunchKind kind = LaunchKind::Kernel;  ///< A Memset's operands are its array and its byte.
  LaunchAttributes attributes;
  std::vector<StructArgument> structs;
  /// Whether a Function is only called, and never captured. That is for one that is not timed from outside.
  bool may_synchronize = false;
  bool returns_time = false;  ///< Whether the number that a Function returns is its time in milliseconds.

  /// Groups the operands into the kernel's arguments.
  std::vector<StepArgument> arguments() const;
  /// Returns whether the grid, the block and the shared memory are enough to launch it rightly.
  bool is_plain() const;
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
  /// Returns the first timed step that launches a kernel, or null if there is none.
  const Step* first_kernel() const;
};

std::string_view name_of(LaunchKind kind);

/// Returns the blocks in the grid of the first timed kernel, or zero if there is none.
std::int64_t first_grid_blocks(const Job& job);

/// Returns the problem's dimensions and labels, with gpu_arch, gpu_sms, gpu_shared_bytes and gpu_l2_bytes.
Bindings base_scope(const Gpu& gpu, const Problem& problem);

/// Returns the base scope with the configuration and the derived and computed names added. A derived name
/// whose expression fails is left out, so that it causes an error only where it is used.
Bindings make_scope(const Spec& spec, const Gpu& gpu, const Problem& problem, const Config& config);

/// Returns the parameters that differ from the default, followed in brackets by the others. It leaves out
/// those that have no effect in the scope's configuration. For example: "TILE=64 VEC=4 (default PAD=1)".
std::string config_text(const Spec& spec, const Bindings& scope);

/// Describes the first constraint, `when` or CallerRule that the scope violates. Returns nothing if all of
/// them hold.
std::optional<std::string> broken_rule(const Spec& spec, const Bindings& scope);

Job make_job(const Spec& spec, const Bindings& scope);

/// Makes the reference kernel's job. `setup` gets its `initialize` launches, and `timed` gets the others.
Job make_reference_job(const Spec& spec, const Bindings& scope);

Job make_baseline_job(const Spec& spec, const Baseline& baseline, const Bindings& scope);

/// Describes the first of the GPU's limits on blocks, grids, clusters and shared memory that the job exceeds.
std::optional<std::string> broken_limit(const Job& job, const Gpu& gpu);

/// Returns the name and replacement of each macro that the source is compiled with. Booleans become 1 and 0.
/// A string that is an identifier also defines NAME_value as 1, for use in #if.
std::vector<std::pair<std::string, std::string>> macros(const Spec& spec, const Bindings& scope);

}  // namespace warptune
