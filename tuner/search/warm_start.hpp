#pragma once

#include <unordered_map>
#include <vector>

#include "tuner/search/feature_encoder.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

/// Uses priors, which are results from other GPUs, sizes and versions, to guide the search of a space.
class WarmStart {
 public:
  WarmStart(const Space& space, const FeatureEncoder& features, const std::vector<Prior>& priors,
            std::uint64_t seed);

  /// Returns the priors' best points that are legal here. They alternate among the priors, starting with the
  /// most relevant one.
  const std::vector<Point>& best_points() const { return best_points_; }

  /// Returns the number of priors that have such a point.
  std::size_t useful_priors() const { return useful_priors_; }

  /// Adds one trend for each of the most relevant priors. Its values are the points' scores in that prior,
  /// which are predicted where none was recorded. The model learns each trend's slope, and thus how much to
  /// trust each prior.
  void add_trends(std::span<const Point> points, ModelInputs& inputs);

  /// Adds a slope for each of those trends, and moves the weights towards the ones learned from those priors.
  Hyperpriors adjusted(Hyperpriors hyperpriors) const;

 private:
  struct PriorModel {
    GaussianProcess model;
    std::unordered_map<Point, float, PointHash> recorded, predicted;
    float relevance = 1;
  };

  FeatureEncoder features_;
  std::vector<PriorModel> prior_models_;
  std::vector<Point> best_points_;
  std::size_t useful_priors_ = 0;
};

}  // namespace warptune
