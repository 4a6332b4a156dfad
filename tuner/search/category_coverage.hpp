#pragma once

#include <optional>
#include <vector>

#include "tuner/search/search_operators.hpp"

namespace warptune {

/// Sees that no variant of a kernel is written off unseen, or on a few bad points: each category is due a
/// number of tries that grows with the square root of the search's length.
class CategoryCoverage {
 public:
  CategoryCoverage(std::span<const Axis> axes, const std::vector<Category>& categories);

  void add(const Point& point);

  /// Counts a try for a category in which nothing untried was found, so that the others get their turn.
  void skip(std::size_t category) { ++quotas_[category].tries; }

  /// The position among the categories of the one that is furthest behind, if any is.
  std::optional<std::size_t> most_undersampled() const;

 private:
  struct Quota {
    Category category;
    double axis_size = 1;  ///< The values on its axis.
    double tries = 0;
  };

  std::vector<Quota> quotas_;
  double tries_ = 0;
};

}  // namespace warptune
