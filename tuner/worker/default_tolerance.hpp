#pragma once

#include "db/expr/element_type.hpp"

namespace warptune {

/// An element passes if |actual - expected| <= absolute + relative * |expected|.
struct ElementTolerance {
  double absolute = 0, relative = 0;
  double total = 0;  ///< If it is not zero, it also bounds the sum of |actual - expected| over the array.
};

/// Returns the tolerance for an output whose spec gives none. `scale` is the typical magnitude of the
/// expected elements. `step` is the typical amount by which the reference changed the elements of an in-place
/// array, or zero. docs/specs.md states the rule.
ElementTolerance default_tolerance(ElementType type, double scale, double step);

/// Returns the largest relative error that looks like rounding rather than like a wrong algorithm.
double largest_rounding_error(ElementType type);

}  // namespace warptune
