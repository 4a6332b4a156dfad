#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warptune {

/// The size of a kernel's input: numeric dimensions, and labels such as the element type. Both lists are in
/// the order of the kernel's spec.
struct Problem {
  std::vector<std::pair<std::string, std::int64_t>> dimensions;  ///< Each is at least 1.
  std::vector<std::pair<std::string, std::string>> labels;       ///< No label's value is a number.

  friend bool operator==(const Problem&, const Problem&) = default;
  friend bool operator<(const Problem& a, const Problem& b) {
    return a.labels != b.labels ? a.labels < b.labels : a.dimensions < b.dimensions;
  }
};

/// All sizes from `low` to `high` in each dimension, with both ends included. The ends have the same labels.
struct SizeRange {
  Problem low, high;

  bool is_one_size() const { return low == high; }
  bool contains(const Problem& problem) const;
  /// Returns the indices of the dimensions that have more than one value.
  std::vector<std::size_t> varying_dimensions() const;
  friend bool operator==(const SizeRange&, const SizeRange&) = default;
};

/// Returns text such as "rows=8192,cols=8192,type=f32", which is empty for an empty problem.
std::string to_text(const Problem& problem);
/// Returns text such as "rows=1..16384,cols=8192,type=f32".
std::string to_text(const SizeRange& range);

/// Returns whether two problems have the same labels and the same dimension names.
bool same_shape(const Problem& a, const Problem& b);

// The functions below read sizes as docs/lookup.md lists them, such as "4096x2048", "rows=5,type=f16" or
// "4096 × 2048, F16". They throw InputError.

/// Reads a size without a spec, as a file holds it: numbers are dimensions and all other values are labels.
/// In "4096x2048", the dimensions are named x, y, z, d3, d4 and so on.
Problem parse_problem(std::string_view text);

/// Reads a size that a person gives without a spec, or "none". Unlike parse_problem, it refuses a label that
/// may have been meant as a number, such as "n=8k".
Problem parse_new_problem(std::string_view text);

/// Reads a size as changes to `base`, whose names are the only ones allowed. `label_values` has the allowed
/// values of each label. If it is empty, a label that is named may have any value. Another spelling of a
/// known value, such as "float32" for "f32", is read as that value.
Problem parse_problem(std::string_view text, const Problem& base,
                      std::span<const std::vector<std::string>> label_values = {});

/// Reads a size in the same way, except that a dimension may be a range such as "1..16384".
SizeRange parse_size_range(std::string_view text, const Problem& base,
                           std::span<const std::vector<std::string>> label_values = {});

/// Returns whether the text is "none", which stands for the size of a kernel that has no dimensions.
bool means_no_size(std::string_view text);

/// Returns whether the text spells the labels that it gives exactly as the problem does.
bool spells_labels_of(std::string_view text, const Problem& problem);

/// Returns the Euclidean distance between the dimensions' base-2 logarithms. It is infinite if the labels or
/// the dimensions' names differ.
double distance(const Problem& a, const Problem& b);

}  // namespace warptune
