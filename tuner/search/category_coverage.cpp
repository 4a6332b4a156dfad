#include "tuner/search/category_coverage.hpp"

#include <algorithm>
#include <cmath>

namespace warptune {

CategoryCoverage::CategoryCoverage(std::span<const Axis> axes, const std::vector<Category>& categories) {
  for (const Category& category : categories) {
    quotas_.push_back({category, static_cast<double>(axes[category.axis].values.size())});
  }
}

void CategoryCoverage::add(const Point& point) {
  ++tries_;
  for (Quota& quota : quotas_) quota.tries += quota.category.contains(point) ? 1 : 0;
}

std::optional<std::size_t> CategoryCoverage::most_undersampled() const {
  const auto progress = [&](const Quota& q) { return q.tries / (1 + 3 * std::sqrt(tries_) / q.axis_size); };
  const auto lowest = std::ranges::min_element(quotas_, {}, progress);
  if (lowest == quotas_.end() || progress(*lowest) >= 1) return std::nullopt;
  return static_cast<std::size_t>(lowest - quotas_.begin());
}

}  // namespace warptune
