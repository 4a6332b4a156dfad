#pragma once

#include <span>

namespace warptune {

/// A median with its confidence interval. All zero: no time.
struct Timing {
  double median_us = 0;
  double low_us = 0;
  double high_us = 0;
  int samples = 0;

  /// False for zero, negative, infinite and NaN times, which never win.
  bool valid() const;

  friend bool operator==(const Timing&, const Timing&) = default;
};

/// The median and its distribution-free 95% interval. The median is interpolated between repeated values,
/// so it resolves less than a timer tick. Samples that are not positive and finite are left out.
Timing summarize(std::span<const double> samples_us);

Timing scaled(const Timing& timing, double factor);

enum class Verdict { Faster, Slower, Unclear };

/// How `a` compares with `b`. Unclear unless their intervals are apart and their medians differ by more
/// than `margin`, a fraction.
Verdict compare(const Timing& a, const Timing& b, double margin);

}  // namespace warptune
