#include "tuner/search/warm_start.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/search/observations.hpp"

namespace warptune {

namespace {

constexpr std::size_t max_priors = 8;
constexpr std::size_t max_prior_models = 3;
constexpr std::size_t best_points_per_prior = 64;
constexpr std::size_t min_results_per_model = 8;
constexpr std::size_t prior_model_size = 96;
constexpr std::size_t max_predictions = 50'000;

/// Converts a prior's results to points on the space's axes, whether or not they are legal there. A result is
/// left out if it lacks a parameter, or has a value that the axis does not.
Observations on_current_axes(const Prior& prior, const Space& space) {
  Observations observed;
  for (const auto& [config, time_us] : prior.results) {
    if (std::optional<Point> point = space.positions(config)) observed.add(std::move(*point), time_us);
  }
  return observed;
}

std::vector<Point> best_legal_points(const Observations& observed, const Space& space) {
  std::vector<Point> best_points;
  for (const std::size_t position : observed.best_points(observed.size())) {
    if (space.contains(observed.points()[position])) best_points.push_back(observed.points()[position]);
    if (best_points.size() == best_points_per_prior) break;
  }
  return best_points;
}

}  // namespace

WarmStart::WarmStart(const Space& space, const FeatureEncoder& features, const std::vector<Prior>& priors,
                     std::uint64_t seed)
    : features_(features) {
  std::vector<const Prior*> by_relevance;
  for (const Prior& prior : priors) {
    if (prior.relevance > 0) by_relevance.push_back(&prior);
  }
  std::ranges::stable_sort(by_relevance, std::greater{}, &Prior::relevance);

  std::mt19937_64 random(seed);
  std::vector<std::vector<Point>> best_points;
  for (const Prior* prior : by_relevance) {
    if (best_points.size() == max_priors) break;
    const Observations observed = on_current_axes(*prior, space);
    if (std::vector<Point> best = best_legal_points(observed, space); !best.empty())
      best_points.push_back(std::move(best));
    if (prior_models_.size() == max_prior_models || observed.size() < min_results_per_model) continue;

    PriorModel source{.model = GaussianProcess(features.hyperpriors()),
                      .relevance = static_cast<float>(std::min(prior->relevance, 1.0))};
    const std::vector<float> scores = scores_of(observed.times_us());
    for (std::size_t i = 0; i < observed.size(); ++i)
      source.recorded.emplace(observed.points()[i], scores[i]);
    const std::vector<std::size_t> training_set = observed.training_set(prior_model_size, random);
    source.model.fit(features.encode(items_at(observed.points(), training_set)),
                     items_at(scores, training_set), 10);
    prior_models_.push_back(std::move(source));
  }

  useful_priors_ = best_points.size();
  PointSet seen;
  for (std::size_t rank = 0; rank < best_points_per_prior; ++rank) {
    for (const std::vector<Point>& best : best_points) {
      if (rank < best.size() && seen.insert(best[rank]).second) best_points_.push_back(best[rank]);
    }
  }
}

void WarmStart::add_trends(std::span<const Point> points, ModelInputs& inputs) {
  for (PriorModel& source : prior_models_) {
    if (source.predicted.size() > max_predictions) source.predicted.clear();
    ModelInputs::Column& column = inputs.trends.emplace_back(points.size());
    std::vector<std::size_t> rows;
    std::vector<Point> unknown;
    for (std::size_t row = 0; row < points.size(); ++row) {
      if (const auto found = source.recorded.find(points[row]); found != source.recorded.end()) {
        column[row] = found->second;
      } else if (const auto guess = source.predicted.find(points[row]); guess != source.predicted.end()) {
        column[row] = guess->second;
      } else {
        rows.push_back(row);
        unknown.push_back(points[row]);
      }
    }
    if (unknown.empty()) continue;
    const std::vector<float> scores = source.model.predict(features_.encode(unknown));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      column[rows[i]] = scores[i];
      source.predicted.emplace(std::move(unknown[i]), scores[i]);
    }
  }
}

Hyperpriors WarmStart::adjusted(Hyperpriors hyperpriors) const {
  const auto count = static_cast<float>(prior_models_.size());
  const std::vector<float> plain = hyperpriors.weights;
  for (const PriorModel& source : prior_models_) {
    hyperpriors.slopes.push_back(
        {.mean = 0.6F * source.relevance / count, .deviation = 0.35F / std::sqrt(count)});
    // The same parameters tend to matter in both settings, even where their best values differ.
    const std::vector<float> learned = source.model.weights();
    for (std::size_t f = 0; f < plain.size(); ++f)
      hyperpriors.weights[f] *= std::pow(learned[f] / plain[f], 0.7F / count);
  }
  return hyperpriors;
}

}  // namespace warptune
