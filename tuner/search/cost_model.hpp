#pragma once

#include "tuner/search/feature_encoder.hpp"
#include "tuner/search/observations.hpp"

namespace warptune {

/// Predicts how long candidates take to compile and to time, from those that have been tried.
class CostModel {
 public:
  explicit CostModel(const FeatureEncoder& features);

  void add(const Point& point, double seconds);
  std::size_t size() const { return costs_.size(); }

  /// Returns a factor for each point's expected improvement, which is larger for a cheaper point. All are 1
  /// while too few costs are known.
  std::vector<float> preferences(std::span<const Point> points, std::mt19937_64& random);

 private:
  FeatureEncoder features_;
  GaussianProcess model_;
  Observations costs_;
};

}  // namespace warptune
