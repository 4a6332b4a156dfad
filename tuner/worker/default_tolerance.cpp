#include "tuner/worker/default_tolerance.hpp"

#include <algorithm>

namespace warptune {
namespace {

struct FloatPrecision {
  double relative = 0;
  /// The absolute tolerance as a fraction of the scale. An element that is near zero because its terms
  /// cancel has the rounding error of a typical element, not of one of its own size.
  double of_scale = 0;
  double absolute_for_zeros = 0;  ///< The absolute tolerance if every expected element is zero.
  double epsilon = 0;             ///< The distance from 1 to the next number.
  /// The error that underflow alone can cause. GPUs may flush subnormals to zero, except in f16.
  double underflow = 0;
  double largest_rounding_error = 0;
};

FloatPrecision precision_of(ElementType type) {
  switch (type) {
    case ElementType::F16:
      return {1e-2, 5e-3, 1e-3, 0x1p-10, 0x1p-23, 0.1};
    case ElementType::BF16:
      return {5e-2, 4e-2, 1e-2, 0x1p-7, 0x1p-126, 0.25};
    case ElementType::F32:
      return {1e-4, 2e-4, 1e-5, 0x1p-23, 0x1p-126, 0.02};
    case ElementType::F64:
      return {1e-10, 2e-11, 1e-12, 0x1p-52, 0x1p-1022, 1e-3};
    case ElementType::E4M3:
      return {0.13, 0.06, 0x1p-9, 0x1p-4, 0x1p-9, 0.3};
    case ElementType::E5M2:
      return {0.26, 0.12, 0x1p-16, 0x1p-3, 0x1p-16, 0.6};
    default:
      return {};
  }
}

}  // namespace

ElementTolerance default_tolerance(ElementType type, double scale, double step) {
  if (!is_float(type)) return {};
  const FloatPrecision precision = precision_of(type);
  ElementTolerance tolerance{scale > 0 ? precision.of_scale * scale : precision.absolute_for_zeros,
                             precision.relative};
  // A step that is small beside its array would vanish in the tolerance, so that is cut to a share of the
  // step.
  constexpr double max_share_of_step = 0.1;
  const double cut = max_share_of_step * step / (tolerance.absolute + tolerance.relative * scale);
  if (step > 0 && cut < 1)
    tolerance = {tolerance.absolute * cut, std::max(tolerance.relative * cut, 2 * precision.epsilon)};
  tolerance.absolute = std::max(tolerance.absolute, precision.underflow);
  return tolerance;
}

double largest_rounding_error(ElementType type) { return precision_of(type).largest_rounding_error; }

}  // namespace warptune
