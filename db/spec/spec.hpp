#pragma once

// This folder describes a tunable kernel. A Spec holds the kernel's sources, parameters, arguments and
// launches, with their numbers still as expressions. make_scope (job.hpp) gives the expressions' names their
// values for one GPU, problem and configuration, and make_job then evaluates the Spec into a Job.
// legality.hpp decides whether that configuration may run.
//
// format/ and t1/ read the two file formats, load/ picks between them, and starter/ drafts a new spec. A Spec
// does not change once it is loaded, so threads may share it.

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "db/expr/expression.hpp"
#include "db/model/problem.hpp"

namespace warptune {

// Unless a comment says otherwise, an expression in a spec can use the dimensions, labels, parameters and
// derived names, and also gpu_arch, gpu_sms, gpu_shared_bytes and gpu_l2_bytes.

struct Parameter {
  std::string name;
  std::vector<Value> values;
  Value default_value;  ///< One of `values`.
  Expression when;      ///< Where this is false the parameter has no effect, and only its default is legal.
  bool macro = true;  ///< Is false if only expressions use the parameter, so that its values share a compile.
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

/// Says how an array's initial contents are generated.
struct Fill {
  enum class Kind { Random, Constant, Permutation, Index, File, Normal };
  Kind kind = Kind::Random;
  /// For Random, the range [low, high). If they are empty, floats are in [-1, 1) and integers take any value.
  Expression low, high;
  Expression value;  ///< For Constant and Index, the value. With Index, it can use the element's index `i`.
  std::string path;  ///< For File, the absolute path of a .npy file or of raw little-endian elements.
  Expression mean, deviation;  ///< The distribution of a Normal fill. Empty means 0 and 1.
};

/// An element passes if |actual - expected| <= absolute + relative * |expected|. An empty expression is zero.
struct Tolerance {
  Expression absolute, relative;
  Expression total;  ///< Bounds the sum of the elements' absolute errors.
};

enum class Role {
  Scalar,
  Input,    ///< Is filled once, and the kernel must not write to it.
  Output,   ///< Is poisoned before the job, and every element is compared after it.
  InOut,    ///< Is filled before every job, and compared after it.
  Scratch,  ///< Is neither filled nor compared.
  TensorMap,
  Texture,
  Struct  ///< Is passed by value, and holds other arguments.
};

/// Describes a CUtensorMap for the bulk tensor copies of sm_90 and later, which is passed by value. The lists
/// start with the innermost dimension.
struct TensorMapRule {
  std::string of;                 ///< The name of the array that the map describes.
  std::vector<Expression> shape;  ///< The array's dense shape, in elements.
  std::vector<Expression> box;    ///< What one bulk copy moves, in elements.
  Expression swizzle_bytes;       ///< 0, 32, 64 or 128. Empty means 0.
};

/// Describes a texture object over an array. Empty expressions and texts take the defaults of docs/specs.md.
struct TextureRule {
  std::string of;
  std::vector<Expression> shape;  ///< The width and the height in texels, or nothing for linear memory.
  Expression pitch;               ///< The texels from one row to the next.
  Expression channels;            ///< The elements in one texel.
  TextTemplate filter, address;
  bool normalized_coordinates = false;
  bool normalized_values = false;  ///< Whether integers are read as floats in [0, 1] or [-1, 1].
};

struct Argument {
  std::string name;
  Role role = Role::Scalar;
  TextTemplate
      type;          ///< Expands to an element type or a vector type. A tensor map has the type of its array.
  Expression value;  ///< A scalar's value.
  Expression count;  ///< An array's number of items, each of its `type` or with its `fields`.
  /// Whether `value` or `count` is only an example, for use when there is no caller. The calling program's
  /// own value or length then replaces it, and it is no part of the fingerprint.
  bool from_caller = false;
  std::string struct_bytes;  ///< The example of a scalar that is a struct or a vector. It replaces `value`.
  /// The bytes that a caller's pointer must be aligned to. Empty means the element's size.
  Expression alignment;
  Fill fill;  ///< Applies to Input and InOut.

  /// The tolerance of an Output or InOut, which may be the spec's shared one. Without one, the worker derives
  /// it from the reference's outputs.
  std::optional<Tolerance> tolerance;
  bool allow_nan = false;  ///< Whether the right output may hold NaN, which then matches any NaN.
  /// For Output and InOut, the absolute path of a file to compare with instead of the reference, or "".
  std::string expected;
  std::string symbol;  ///< For Input, a __constant__ or __device__ variable that also gets the contents.
  TensorMapRule map;
  TextureRule texture;

  std::vector<Expression>
      values;  ///< The elements of a scalar that is a vector or a C array. They replace `value`.
  /// The names of a Struct's members, in order. Each is an argument of the spec, and the part of its name
  /// after the last dot is its name in C++.
  std::vector<std::string> members;
  /// The fields of each item of an array of structs. An empty `count` means one element.
  std::vector<Argument> fields;
};

/// Returns whether a scalar's value depends on the problem or the configuration.
inline bool has_names(const Argument& scalar) {
  return !scalar.value.names().empty() ||
         std::ranges::any_of(scalar.values, [](const Expression& each) { return !each.names().empty(); });
}

enum class LaunchKind {
  Kernel,
  Function,  ///< A host function of the source, which takes the arguments and a stream.
  Memset     ///< It sets every byte of the launch's only argument.
};

struct Launch {
  TextTemplate kernel;  ///< The kernel's or function's C++ name, with any template arguments.
  std::array<Expression, 3> grid, block;  ///< They count blocks and threads. Empty means 1.
  Expression shared_bytes;                ///< The dynamic shared memory. Empty means 0.
  std::vector<std::string> arguments;     ///< The arguments' names, in the kernel's order.
  Expression when;                        ///< The launch is skipped where this is false. Empty means true.
  Expression repeat;                      ///< The number of launches, which may be 0. Empty means 1.
  /// Two arrays that exchange their names after each repetition. Afterwards, each name refers to the array
  /// that had it last.
  std::optional<std::pair<std::string, std::string>> swap;

  LaunchKind kind = LaunchKind::Kernel;
  Expression byte;          ///< The value that a Memset writes. Empty means 0.
  Expression returns_time;  ///< Whether a Function times itself, and returns milliseconds. Empty means false.
  // These become the fields of LaunchAttributes (job.hpp), which have their defaults where these are empty.
  std::array<Expression, 3> cluster;
  Expression cooperative, dependent, fit_grid, carveout;
};

/// Other code that does the same job, such as a library's. It is timed in the finals, and never wins.
struct Baseline {
  std::string name;
  std::string source;                 ///< A key of Spec::files. It is compiled as the reference is.
  std::vector<TextTemplate> options;  ///< These follow the spec's own.
  std::vector<Launch> launches;
};

enum class Compiler { Nvrtc, Nvcc };

struct Reference {
  enum class Kind {
    Kernel,   ///< The expected outputs come from running `launches` in `source`.
    Default,  ///< They come from the default configuration.
    Files,    ///< They come from the `expected` file of each compared argument.
    None      ///< Outputs are not compared, and results say so.
  };
  Kind kind = Kind::Default;
  /// A key of Spec::files. The reference's expressions and macros use the default configuration.
  std::string source;
  std::vector<Launch> initialize;  ///< These run once after the arrays are filled, and may write to inputs.
  std::vector<Launch> launches;
  std::vector<TextTemplate> options;  ///< These follow the spec's own.
};

/// A named configuration that is always timed, so that reports can show the winner's gain over it.
struct Variant {
  std::string name;
  Config config;  ///< Has every parameter, including those that keep their defaults.
};

/// A function of the calling program that completes a spec. It gets the names of one problem and
/// configuration. It returns the values of Spec::computed, or nothing if it forbids that configuration.
using CallerRule = std::function<std::optional<Bindings>(const Bindings& scope)>;

/// A tunable kernel that has been validated. It contains its sources.
struct Spec {
  std::string name;
  std::string description;
  std::string location;  ///< The file that the spec was read from, or "built-in". It is used in messages.

  std::string source;  ///< The main source file, as a key of `files`.
  /// The UTF-8 text of the sources and local headers, by relative path.
  std::map<std::string, std::string> files;
  std::vector<TextTemplate> options;    ///< The compiler's options. One that expands to nothing is dropped.
  Compiler compiler = Compiler::Nvrtc;  ///< A job that calls a host function takes nvcc in any case.

  std::vector<std::pair<std::string, std::int64_t>> dimensions;  ///< The names and default values.
  std::vector<Label> labels;
  std::vector<SizeRange> sizes;  ///< What `tune` takes without --size. There is at least one.
  /// The ranges among `sizes` are tuned only at sizes where this holds. Empty means true.
  Expression sample_when;
  /// How many single sizes' shares of a budget each of those ranges takes.
  std::optional<double> range_weight;
  /// The sizes at which finalists are verified again. If this is unset, a size is derived from the one being
  /// tuned.
  std::optional<std::vector<Problem>> check_sizes;

  std::vector<Parameter> parameters;
  std::vector<NamedExpression> derived;  ///< Each may use the ones before it.
  std::vector<NamedExpression> defines;  ///< The macros other than the parameters.
  std::vector<Expression> constraints;
  std::vector<Variant> variants;
  /// If this is set, the spec is incomplete without a `rule`, which gives these names for the launches to
  /// use.
  std::optional<std::vector<std::string>> computed;
  CallerRule rule;                ///< It is never stored.
  bool rule_accepts_all = false;  ///< Whether `rule` only computes, so that a Space need not ask it.
  /// If this is set, it gives the text of `source` for a candidate's scope. It is never stored.
  std::function<std::string(const Bindings& scope)> source_rule;

  std::vector<Argument> arguments;
  std::vector<Launch> setup;     ///< These run untimed before the job, for example to pack data.
  std::vector<Launch> launches;  ///< These are the timed job.
  std::vector<Launch> finish;    ///< These run untimed after the job, for example to unpack outputs.
  Reference reference;
  std::vector<Baseline> baselines;

  /// The bytes that the job must move, from which GB/s is computed. It may be empty, and cannot use
  /// parameters.
  Expression bytes;
  Expression flops;      ///< The floating-point operations of the job, under the same rules as `bytes`.
  TextTemplate traffic;  ///< Selects the ceiling: "copy", "read" or "write". Empty means "copy".
  bool ceiling = false;  ///< Is true if this kernel's winners define the GPU's bandwidth ceilings.

  /// Says why warptune cannot run the kernel, such as "its language is OpenCL", or is empty if it can. The
  /// space can be counted either way.
  std::string unsupported;
  /// The places that the file still marks as guesses of `warptune init`. They are not stored.
  std::vector<std::string> guesses;
  /// These are the search settings that the file asks for. Command-line options override them.
  std::string strategy;
  std::optional<double> budget_s;
  std::optional<std::int64_t> max_evals;
};

/// Returns whether the spec needs a CallerRule and has none. Its launches are then unknown.
inline bool lacks_rule(const Spec& spec) { return spec.computed && !spec.rule; }

/// Throws InputError if the spec lacks its rule.
void require_rule(const Spec& spec);

Problem default_problem(const Spec& spec);
/// Returns the spec's single sizes, and the largest size of each range. If `sample_when` limits the ranges,
/// the default size stands for them, because their largest sizes need not be possible.
std::vector<Problem> typical_sizes(const Spec& spec);
Config default_config(const Spec& spec);
/// Returns the default configuration, and then those of the variants.
std::vector<Config> named_configs(const Spec& spec);

/// These parse the value of --size for this kernel, and check its labels. They throw InputError.
Problem parse_problem(std::string_view text, const Spec& spec);
SizeRange parse_size_range(std::string_view text, const Spec& spec);

/// Checks that each pin names a parameter and one of its values, and returns the pins with the values as the
/// spec writes them. Throws InputError.
Bindings checked_pins(const Spec& spec, const Bindings& pins);

/// Returns whether the configuration gives every parameter one of the values that the spec lists.
bool has_listed_values(const Spec& spec, const Config& config);

/// Adapts a stored configuration to the current spec, by giving any parameters that it lacks their defaults.
/// Returns nothing if it has a parameter that the spec lacks. Its values need not be among the spec's values.
std::optional<Config> completed(const Spec& spec, const Config& config);

}  // namespace warptune
