#pragma once

#include <span>
#include <vector>

#include "db/space/point.hpp"
#include "tuner/search/gaussian_process.hpp"

namespace warptune {

/// Describes points to a model, from the axes' values alone: names play no part.
///
/// A string is a category. A number is one too, and also has its rank among the axis's values and, where that
/// tells values apart, whether it is a power of two. The one trend is the number of such powers on axes with
/// large values, since warps, sectors, banks and most problem sizes are powers of two.
class FeatureEncoder {
 public:
  explicit FeatureEncoder(std::span<const Axis> axes);

  ModelInputs encode(std::span<const Point> points) const;
  Hyperpriors hyperpriors() const;

 private:
  struct Feature {
    std::size_t axis;
    std::vector<float> values;  ///< By position on the axis.
    float weight;
    bool in_trend = false;  ///< Whether it adds to the trend.
  };

  std::vector<Feature> features_;
};

/// Whether the axis's values have no order.
bool is_categorical(const Axis& axis);

/// Times as scores for a model: higher is better, with a spread of about 1. A failure's time is infinite.
std::vector<float> scores_of(std::span<const double> times_us);

}  // namespace warptune
