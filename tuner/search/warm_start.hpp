#pragma once

#include <unordered_map>
#include <vector>

#include "tuner/search/feature_encoder.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

/// What results from other GPUs, sizes and versions say about a space.
class WarmStart {
 public:
  WarmStart(const Space& space, const FeatureEncoder& features, const std::vector<Prior>& priors,
            std::uint64_t seed);

  /// The priors' best points that are legal here, taken in turn from each, the most relevant first.
  const std::vector<Point>& best_points() const { return best_points_; }

  /// How many priors have a leader.
  std::size_t useful_priors() const { return useful_priors_; }

  /// Adds a trend for each of the most relevant priors: the score there, recorded or else predicted. The
  /// model learns each slope, and so how far to trust each prior.
  void add_trends(std::span<const Point> points, ModelInputs& inputs);

  /// With a slope for each of those trends, and the weights moved towards what those priors show.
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
