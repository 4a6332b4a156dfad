#pragma once

#include <span>
#include <vector>

#include "db/space/point.hpp"
#include "tuner/search/gaussian_process.hpp"

namespace warptune {

/// Encodes points as the inputs of a GaussianProcess. It uses only the axes' values, and not their names.
///
/// Every value is encoded as a category. A number also gets its place among the axis's values, and whether it
/// is a power of two if the axis has both kinds. There is one trend, which counts the powers of two, because
/// warps, sectors, banks and most problem sizes are powers of two.
class FeatureEncoder {
 public:
  explicit FeatureEncoder(std::span<const Axis> axes);

  ModelInputs encode(std::span<const Point> points) const;
  Hyperpriors hyperpriors() const;

 private:
  struct Feature {
    std::size_t axis;
    std::vector<float> values;  ///< The feature's value for each position on the axis.
    float weight;
    float trend_weight = 0;  ///< How much the feature adds to the trend.
  };

  std::vector<Feature> features_;
};

/// Returns whether the axis's values have no order.
bool is_categorical(const Axis& axis);

/// Shifts and scales numbers to a mean of 0 and a deviation of about 1, and returns the divisor.
float standardize(std::span<float> numbers);

/// Converts times to scores for the model. A higher score is better, and the scores have a spread of about 1.
/// Pass an infinite time for a failure.
std::vector<float> scores_of(std::span<const double> times_us);

}  // namespace warptune
