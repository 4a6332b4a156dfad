#include "tuner/search/category_coverage.hpp"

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
  std::optional<std::size_t> furthest_behind;
  double least_progress = 1;
  for (std::size_t i = 0; i < quotas_.size(); ++i) {
    const double progress = quotas_[i].tries / (1 + 3 * std::sqrt(tries_) / quotas_[i].axis_size);
    if (progress >= least_progress) continue;
    least_progress = progress;
    furthest_behind = i;
  }
  return furthest_behind;
}

}  // namespace warptune
