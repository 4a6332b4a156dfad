#pragma once

#include <cstdint>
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

/// Returns text such as "rows=8192,cols=8192,type=f32", which is empty for an empty problem.
std::string to_text(const Problem& problem);

/// Reads a size without a spec: integers are dimensions and the rest are labels. In "4096x2048", the
/// dimensions are named x, y, z, d3, d4 and so on. Throws InputError.
Problem parse_problem(std::string_view text);

/// Reads "4096x2048", "rows=5,type=f16" or "4096x2048,type=f16" as changes to `base`, whose names are the
/// only ones allowed. Throws InputError.
Problem parse_problem(std::string_view text, const Problem& base);

/// Returns the Euclidean distance between the dimensions' base-2 logarithms. It is infinite if the labels or
/// the dimensions' names differ.
double distance(const Problem& a, const Problem& b);

}  // namespace warptune
