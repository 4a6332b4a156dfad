#include "tuner/search/feature_encoder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "db/base/transformed.hpp"

namespace warptune {

namespace {

/// Returns the positions in `numbers`, ordered from the smallest number to the largest.
std::vector<std::size_t> ascending(std::span<const double> numbers) {
  std::vector<std::size_t> order(numbers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return numbers[i]; });
  return order;
}

/// Places at least two numbers between 0 and 1: by their logarithms if all are positive, and else by rank.
std::vector<float> on_unit_scale(std::span<const double> numbers) {
  const std::vector<std::size_t> order = ascending(numbers);
  const double low = numbers[order.front()], span = std::log(numbers[order.back()] / low);
  const bool by_logarithm = low > 0 && span > 0 && std::isfinite(span);
  std::vector<float> places(numbers.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    places[order[rank]] = by_logarithm ? static_cast<float>(std::log(numbers[order[rank]] / low) / span)
                                       : static_cast<float>(rank) / static_cast<float>(order.size() - 1);
  }
  return places;
}

/// Zero counts as a power of two, because it usually turns a feature of the kernel off.
bool is_power_of_two(double number) {
  int exponent = 0;
  return number == 0 || std::frexp(number, &exponent) == 0.5;
}

/// Approximates the normal quantile with Tukey's lambda distribution, to about 1% in the range used here.
double normal_quantile(double p) { return 4.91 * (std::pow(p, 0.14) - std::pow(1 - p, 0.14)); }

}  // namespace

bool is_categorical(const Axis& axis) {
  return std::ranges::any_of(axis.values, [](const Value& value) { return !as_number(value); });
}

FeatureEncoder::FeatureEncoder(std::span<const Axis> axes) {
  const auto varied = std::ranges::count_if(axes, [](const Axis& axis) { return axis.values.size() > 1; });
  // The weights are scaled so that random points are about equally far apart for any number of axes.
  const float unit = 2.8F / static_cast<float>(std::max<std::ptrdiff_t>(varied, 3));
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::size_t count = axes[axis].values.size();
    if (count == 1) continue;
    std::vector<float> positions(count);
    std::iota(positions.begin(), positions.end(), 0.0F);
    if (is_categorical(axes[axis])) {
      features_.push_back({axis, positions, unit});
      continue;
    }
    std::vector<double> numbers;
    std::vector<float> power_of_two;
    for (const Value& value : axes[axis].values) {
      numbers.push_back(as_number(value).value());
      power_of_two.push_back(is_power_of_two(numbers.back()) ? 1 : 0);
    }
    features_.push_back({axis, on_unit_scale(numbers), count == 2 ? 0.5F * unit : unit});
    if (count == 2) continue;
    // Each value is also a category, because adjacent values need not behave alike.
    features_.push_back({axis, positions, 0.13F * unit});
    if (std::ranges::min(power_of_two) != std::ranges::max(power_of_two)) {
      // Alignment matters less for small counts, such as 3 elements per thread.
      const bool large =
          std::ranges::any_of(numbers, [](double number) { return number > 16 && !is_power_of_two(number); });
      features_.push_back({axis, power_of_two, 0.4F * unit, large ? 1 : 0.6F});
    }
  }
}

ModelInputs FeatureEncoder::encode(std::span<const Point> points) const {
  ModelInputs inputs{.count = points.size(), .trends = {ModelInputs::Column(points.size())}};
  for (const Feature& feature : features_) {
    ModelInputs::Column& column = inputs.features.emplace_back(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) column[i] = feature.values[points[i][feature.axis]];
    for (std::size_t i = 0; i < points.size(); ++i)
      inputs.trends[0][i] += feature.trend_weight * (column[i] - 0.5F);
  }
  return inputs;
}

Hyperpriors FeatureEncoder::hyperpriors() const {
  Hyperpriors hyperpriors{.slopes = {{.mean = 0.85F, .deviation = 0.1F}}};
  for (const Feature& feature : features_) hyperpriors.weights.push_back(feature.weight);
  return hyperpriors;
}

float standardize(std::span<float> numbers) {
  const auto count = static_cast<float>(numbers.size());
  const float mean = std::reduce(numbers.begin(), numbers.end()) / count;
  for (float& number : numbers) number -= mean;
  constexpr float min_deviation = 1e-3F;
  const float deviation =
      std::sqrt(std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0F) / count) +
      min_deviation;
  for (float& number : numbers) number /= deviation;
  return deviation;
}

std::vector<float> scores_of(std::span<const double> times_us) {
  // Ranks resist outliers, and speeds show which differences are large.
  constexpr float speed_share = 0.15F;
  const std::vector<std::size_t> order = ascending(times_us);
  const auto count = static_cast<double>(order.size());
  std::vector<float> scores = transformed(times_us, [&](double time_us) {
    return std::isfinite(time_us) ? static_cast<float>(times_us[order[0]] / time_us) : 0;
  });
  standardize(scores);
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && times_us[order[end]] == times_us[order[first]]) ++end;
    const double score = -normal_quantile(static_cast<double>(first + end) / 2 / count);
    for (std::size_t rank = first; rank < end; ++rank)
      scores[order[rank]] = std::lerp(static_cast<float>(score), scores[order[rank]], speed_share);
  }
  return scores;
}

}  // namespace warptune
