#pragma once

#include <span>

namespace warptune {

/// A median time with its confidence interval. All fields are zero if there is no time.
struct Timing {
  double median_us = 0;
  double low_us = 0;
  double high_us = 0;
  int samples = 0;

  /// Returns false for zero, negative, infinite and NaN times, which never win.
  bool valid() const;

  friend bool operator==(const Timing&, const Timing&) = default;
};

/// Returns the median and its distribution-free 95% interval. The median is interpolated between repeated
/// values, so its resolution is finer than a timer tick. Samples that are not positive and finite are left
/// out.
Timing summarize(std::span<const double> samples_us);

Timing scaled(const Timing& timing, double factor);

enum class Verdict { Faster, Slower, Unclear };

/// Returns how `a` compares with `b`. The verdict is Unclear unless their intervals do not overlap and their
/// medians differ by more than the fraction `margin`.
Verdict compare(const Timing& a, const Timing& b, double margin);

}  // namespace warptune
