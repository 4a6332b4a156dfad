#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "db/expr/expression.hpp"
#include "db/model/problem.hpp"

namespace warptune {

// Expressions in a spec see its dimensions, labels, parameters and derived names, and the GPU as gpu_arch,
// gpu_sms, gpu_shared_bytes and gpu_l2_bytes. Exceptions are noted.

struct Parameter {
  std::string name;
  std::vector<Value> values;
  Value default_value;  ///< One of `values`.
  Expression when;      ///< Where this is false the parameter has no effect, and only its default is legal.
  bool macro = true;    ///< Off for one that only expressions use, so that its values share a compile.
  std::string description;
};

struct Label {
  std::string name;
  std::vector<std::string> values;  ///< The first is the default.
};

struct NamedExpression {
  std::string name;
  Expression value;
};

/// Where an array's contents come from.
struct Fill {
  enum class Kind { Random, Constant, Permutation, Index, File };
  Kind kind = Kind::Random;
  Expression low, high;  ///< Random, in [low, high). Empty: [-1, 1) for floats, all values for integers.
  Expression value;      ///< Constant; or Index, where it also sees the element's index as `i`.
  std::string path;      ///< File: absolute; .npy or raw little-endian elements.
};

/// An element passes if |actual - expected| <= absolute + relative * |expected|. Empty means zero.
struct Tolerance {
  Expression absolute, relative;
};

enum class Role {
  Scalar,
  Input,    ///< Filled once; must not be written.
  Output,   ///< Poisoned before a run; every element is compared.
  InOut,    ///< Filled before every run; compared.
  Scratch,  ///< Neither filled nor compared. The only array whose count may depend on parameters.
  TensorMap
};

/// A descriptor for the bulk tensor copies of sm_90 and later, passed by value. Lists are innermost first.
struct TensorMapRule {
  std::string of;                 ///< The array.
  std::vector<Expression> shape;  ///< In elements; the array is dense.
  std::vector<Expression> box;    ///< In elements.
  Expression swizzle_bytes;       ///< 0, 32, 64 or 128. Empty means 0.
};

struct Argument {
  std::string name;
  Role role = Role::Scalar;
  TextTemplate type;     ///< Expands to an element type. A tensor map has that of its array.
  Expression value;      ///< Scalar.
  Expression count;      ///< Arrays, in elements.
  Expression alignment;  ///< Bytes that a caller's pointer must be aligned to. Empty: the element's size.
  Fill fill;             ///< Input, InOut.
  Tolerance tolerance;   ///< Output, InOut. The spec's own tolerance is already folded in.
  std::string expected;  ///< Output, InOut: absolute path of a file that replaces the reference, or "".
  std::string symbol;    ///< Input: a __constant__ or __device__ variable that also gets the contents.
  TensorMapRule map;
};

struct Launch {
  TextTemplate kernel;                    ///< A C++ name, with template arguments if it has any.
  std::array<Expression, 3> grid, block;  ///< In blocks and threads. Empty means 1.
  Expression shared_bytes;                ///< Dynamic. Empty means 0.
  std::vector<std::string> arguments;     ///< Names, in the kernel's order.
  Expression when;                        ///< Empty means always.
  Expression repeat;                      ///< Empty means 1; may be 0.
  /// Two arrays that trade names after each repetition. The result is what bears the name at the end.
  std::optional<std::pair<std::string, std::string>> swap;
};

struct Reference {
  enum class Kind {
    Kernel,   ///< `launches`, from `source`.
    Default,  ///< The default configuration.
    Files,    ///< Every compared argument has `expected`.
    None      ///< Outputs are not compared, and results say so.
  };
  Kind kind = Kind::Default;
  std::string source;  ///< A key of Spec::files. Its expressions and macros see the default configuration.
  std::vector<Launch> initialize;  ///< From `source`: run once after the fills, and may write inputs.
  std::vector<Launch> launches;
};

/// A textbook variant that is always timed, so that reports can say what the winner gains over it.
struct Variant {
  std::string name;
  Config config;  ///< Complete: the defaults are folded in.
};

/// A tunable kernel, validated, with its sources inside.
struct Spec {
  std::string name;
  std::string description;
  std::string location;  ///< For messages: the file that it was read from, or "built-in".

  std::string source;                        ///< A key of `files`.
  std::map<std::string, std::string> files;  ///< Sources and local headers, by relative path, as UTF-8.
  std::vector<TextTemplate> options;         ///< For NVRTC. One that expands to nothing is dropped.

  std::vector<std::pair<std::string, std::int64_t>> dimensions;  ///< With their defaults.
  std::vector<Label> labels;
  std::vector<Problem> sizes;  ///< What `tune` takes without --size. Never empty.
  /// Sizes at which finalists are verified again. Absent: derived from the size being tuned.
  std::optional<std::vector<Problem>> check_sizes;

  std::vector<Parameter> parameters;
  std::vector<NamedExpression> derived;  ///< In order; each sees those before it.
  std::vector<NamedExpression> defines;  ///< Macros besides the parameters.
  std::vector<Expression> constraints;
  std::vector<Variant> variants;

  std::vector<Argument> arguments;
  std::vector<Launch> setup;     ///< Untimed, before the job: packs data into the candidate's layout.
  std::vector<Launch> launches;  ///< The timed job.
  std::vector<Launch> finish;    ///< Untimed, after the job: unpacks outputs.
  Reference reference;

  Expression bytes;      ///< Payload moved by the job, for GB/s. Sees no parameters. May be empty.
  TextTemplate traffic;  ///< Which ceiling applies: "copy", "read" or "write". Empty means copy.
  bool ceiling = false;  ///< Whether this kernel's winners are the GPU's ceilings for their traffic.

  /// Why the kernel cannot run here, such as "its language is OpenCL". Its space can still be read.
  std::string unsupported;
  /// Search settings that the file asks for. Flags override them.
  std::string strategy;
  std::optional<double> budget_s;
  std::optional<std::int64_t> max_evals;
};

Problem default_problem(const Spec& spec);
Config default_config(const Spec& spec);

/// Reads a --size for this kernel, and checks its labels. Throws InputError.
Problem parse_problem(std::string_view text, const Spec& spec);

/// Checks that `pins` names parameters and their values, and returns them as the spec spells them. Throws
/// InputError.
Bindings checked_pins(const Spec& spec, const Bindings& pins);

/// A stored configuration in terms of today's spec: parameters that it lacks get their defaults. Nothing if
/// it has a parameter that the spec lacks. Its values need not be in the spec's ranges.
std::optional<Config> completed(const Spec& spec, const Config& config);

}  // namespace warptune
