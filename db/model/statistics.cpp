#include "db/model/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace warptune {

namespace {

bool is_time(double us) { return std::isfinite(us) && us > 0; }

/// Returns Parzen's mid-quantile: each distinct value is placed at the middle of its ranks, and the rest is
/// interpolated linearly. `rank` runs from 0 to the number of samples.
double value_at_rank(const std::vector<double>& sorted, double rank) {
  const auto middle_of = [&](double value) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
    return static_cast<double>((first - sorted.begin()) + (last - sorted.begin())) / 2;
  };
  const double here =
      sorted[static_cast<std::size_t>(std::clamp(rank, 0.0, static_cast<double>(sorted.size() - 1)))];
  const auto above = middle_of(here) >= rank ? std::ranges::lower_bound(sorted, here)
                                             : std::ranges::upper_bound(sorted, here);
  if (above == sorted.begin() || above == sorted.end()) return here;
  const double low_rank = middle_of(*(above - 1));
  return std::lerp(*(above - 1), *above, (rank - low_rank) / (middle_of(*above) - low_rank));
}

}  // namespace

bool Timing::valid() const { return is_time(median_us); }

Timing summarize(std::span<const double> samples_us) {
  std::vector<double> sorted;
  sorted.reserve(samples_us.size());
  std::copy_if(samples_us.begin(), samples_us.end(), std::back_inserter(sorted), is_time);
  if (sorted.empty()) return {};
  std::sort(sorted.begin(), sorted.end());
  // The number of samples below the true median is binomial, with a deviation of sqrt(n) / 2.
  const auto count = static_cast<double>(sorted.size());
  const double reach = 1.96 * std::sqrt(count) / 2;
  return {value_at_rank(sorted, count / 2), value_at_rank(sorted, count / 2 - reach),
          value_at_rank(sorted, count / 2 + reach), static_cast<int>(sorted.size())};
}

Timing scaled(const Timing& timing, double factor) {
  return {timing.median_us * factor, timing.low_us * factor, timing.high_us * factor, timing.samples};
}

Verdict compare(const Timing& a, const Timing& b, double margin) {
  if (!a.valid() || !b.valid()) return Verdict::Unclear;
  if (a.high_us < b.low_us && a.median_us * (1 + margin) < b.median_us) return Verdict::Faster;
  if (b.high_us < a.low_us && b.median_us * (1 + margin) < a.median_us) return Verdict::Slower;
  return Verdict::Unclear;
}

}  // namespace warptune
