#pragma once

#include <optional>
#include <vector>

#include "tuner/search/search_operators.hpp"

namespace warptune {

/// Ensures that no Category is abandoned untried, or after only a few bad points. Each category has a quota
/// of tries, which grows with the square root of the total number of tries.
class CategoryCoverage {
 public:
  CategoryCoverage(std::span<const Axis> axes, const std::vector<Category>& categories);

  void add(const Point& point);

  /// Counts a try for a category in which no untried point was found, so that the others get their turn.
  void skip(std::size_t category) { ++quotas_[category].tries; }

  /// Returns the index of the category that is furthest below its quota, or nothing if none is below it.
  std::optional<std::size_t> most_undersampled() const;

 private:
  struct Quota {
    Category category;
    double axis_size = 1;  ///< The number of values on the category's axis.
    double tries = 0;
  };

  std::vector<Quota> quotas_;
  double tries_ = 0;
};

}  // namespace warptune
