#pragma once

#include <array>
#include <string_view>

// These are the keys and words that a spec file may use. A test checks that the JSON Schema has the same
// ones.

namespace warptune::spec_keys {

template <class... Words>
constexpr std::array<std::string_view, sizeof...(Words)> words(Words... each) {
  return {each...};
}

inline constexpr auto spec =
    words("$schema", "name", "description", "folder", "source", "source_text", "include_dirs", "options",
          "dimensions", "labels", "sizes", "check_sizes", "parameters", "derived", "defines", "constraints",
          "computed", "variants", "tolerance", "arguments", "setup", "launches", "finish", "reference",
          "bytes", "traffic", "ceiling", "search", "compiler", "baselines", "flops", "guessed");
inline constexpr auto parameter = words("values", "default", "when", "macro", "override", "description");
inline constexpr auto argument =
    words("name", "description", "role", "type", "value", "count", "example_value", "example_count",
          "example_bytes", "alignment", "fill", "tolerance", "allow_nan", "expected", "symbol", "of", "shape",
          "box", "swizzle_bytes", "fields", "pitch", "channels", "filter", "address",
          "normalized_coordinates", "normalized_values", "guessed");
inline constexpr auto fill = words("random", "normal", "constant", "index", "file");
inline constexpr auto tolerance = words("absolute", "relative", "total");
inline constexpr auto launch =
    words("kernel", "description", "grid", "block", "shared_bytes", "arguments", "when", "repeat", "swap",
          "function", "memset", "value", "cluster", "cooperative", "dependent", "fit_grid", "carveout",
          "returns_time", "guessed");
inline constexpr auto reference =
    words("source", "options", "initialize", "launches", "function", "arguments");
inline constexpr auto baseline =
    words("name", "description", "source", "options", "launches", "function", "arguments");
inline constexpr auto search = words("strategy", "budget_s", "max_evals", "sample_when", "range_weight");

/// These follow the order of Role.
inline constexpr auto roles =
    words("scalar", "input", "output", "inout", "scratch", "tensor_map", "texture", "struct");
/// These follow the order of Compiler.
inline constexpr auto compilers = words("nvrtc", "nvcc");
/// These follow the order of Reference::Kind, after Kernel.
inline constexpr auto reference_words = words("default", "files", "none");
inline constexpr auto fill_words = words("random", "permutation", "normal");
inline constexpr auto traffic_words = words("copy", "read", "write");

}  // namespace warptune::spec_keys
