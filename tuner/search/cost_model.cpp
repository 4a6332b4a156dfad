#include "tuner/search/cost_model.hpp"

#include <cmath>

#include "db/base/transformed.hpp"

namespace warptune {
namespace {

constexpr std::size_t min_costs = 4, cost_model_size = 64;

/// An improvement is divided by this power of the cost. It is above 1 because expected improvements differ by
/// orders of magnitude, which overstates how well the model tells candidates apart.
constexpr float cost_exponent = 3;

Hyperpriors without_trend(Hyperpriors hyperpriors) {
  hyperpriors.slopes.front().mean = 0;
  return hyperpriors;
}

}  // namespace

CostModel::CostModel(const FeatureEncoder& features)
    : features_(features), model_(without_trend(features.hyperpriors())) {}

void CostModel::add(const Point& point, double seconds) {
  if (seconds > 0 && std::isfinite(seconds)) costs_.add(point, seconds);
}

std::vector<float> CostModel::preferences(std::span<const Point> points, std::mt19937_64& random) {
  if (costs_.size() < min_costs) return std::vector<float>(points.size(), 1);
  const std::vector<std::size_t> known = costs_.training_set(cost_model_size, random);
  std::vector<float> logarithms =
      transformed(known, [&](std::size_t i) { return static_cast<float>(std::log(costs_.times_us()[i])); });
  const float deviation = standardize(logarithms);
  model_.fit(features_.encode(items_at(costs_.points(), known)), logarithms, 2);
  return transformed(model_.predict(features_.encode(points)),
                     [&](float score) { return std::exp(-cost_exponent * deviation * score); });
}

}  // namespace warptune
