#include <algorithm>
#include <deque>
#include <numeric>
#include <set>

#include "tuner/search/category_coverage.hpp"
#include "tuner/search/cost_model.hpp"
#include "tuner/search/observations.hpp"
#include "tuner/search/rival_peaks.hpp"
#include "tuner/search/strategies.hpp"
#include "tuner/search/untried_points.hpp"
#include "tuner/search/warm_start.hpp"

namespace warptune {

namespace {

/// The maximum number of results that the model is fitted to. A round's cost is cubic in this.
constexpr std::size_t model_size = 160;
constexpr std::size_t initial_results = 4;
constexpr int initial_draws = 128;
constexpr std::size_t max_round_size = 64;

/// A search that prefers quick candidates would miss a better region whose candidates are slow to try. So
/// once it knows this many costs, every third pick ignores the cost and tries to improve on one of the
/// RivalPeaks.
constexpr std::size_t costs_before_rivals = 24;

/// If the budget covers the whole space, the order matters only to a run that is interrupted. The model
/// chooses this many points so that such a run has a good answer, and the rest are taken without fitting it.
constexpr std::size_t max_guided_results = 256;

/// The points that one round chooses among.
struct CandidatePool {
  std::vector<Point> points;
  std::size_t in_flight = 0;  ///< The number of points in flight. They come first, and must not be chosen.
  std::size_t neighbours_end = 0;  ///< The neighbours of the best point come next, and end here.
};

/// Searches in rounds. Each round fits the model, gathers a pool and queues the pool's most promising points.
class ModelSearch final : public Strategy {
 public:
  ModelSearch(const Space& space, std::uint64_t seed, const std::vector<Prior>& priors)
      : space_(space),
        random_(seed),
        untried_(space),
        operators_(space, random_()),
        coverage_(space.axes(), operators_.categories()),
        features_(space.axes()),
        warm_start_(space, features_, priors, random_()),
        model_(warm_start_.adjusted(features_.hyperpriors())),
        costs_(features_),
        rivals_(space.axes()) {
    const std::vector<Point>& best_points = warm_start_.best_points();
    const auto first = static_cast<std::ptrdiff_t>(std::min(best_points.size(), warm_start_.useful_priors()));
    queue_.assign(best_points.begin(), best_points.begin() + first);
  }

  std::vector<Point> ask(std::size_t count) override {
    untried_.begin_batch();
    std::vector<Point> points;
    while (points.size() < count) {
      std::optional<Point> point = next(count - points.size());
      if (!point) break;
      reserve(*point);
      points.push_back(std::move(*point));
      --remaining_;
    }
    return points;
  }

  void tell(const Point& point, std::optional<double> time_us) override {
    reserve(point);
    in_flight_.erase(point);
    observed_.add(point, time_us);
  }

  void tell_cost(const Point& point, double seconds) override { costs_.add(point, seconds); }

  void reserve(const Point& point) override {
    untried_.take(point);
    if (in_flight_.insert(point).second) coverage_.add(point);
  }

  void expect(double remaining) override { remaining_ = remaining; }

 private:
  std::optional<Point> next(std::size_t wanted) {
    const bool fits = space_.listed() && remaining_ >= static_cast<double>(space_.size() - untried_.taken());
    if (fits && observed_.size() >= max_guided_results) return untried_.take_random(random_);
    std::erase_if(queue_, [&](const Point& point) { return !untried_.contains(point); });
    if (queue_.empty()) {
      if (observed_.size() < initial_results) return initial_point();
      // Rounds get longer as more results are known or in flight, because one more result then changes less.
      const std::size_t by_results = 1 + observed_.size() / 30 + (observed_.size() < 100 ? 0 : 10);
      plan_round(std::min(max_round_size, std::max({wanted, in_flight_.size() / 3, by_results})));
    }
    if (queue_.empty()) return untried_.take_random(random_);
    Point point = std::move(queue_.front());
    queue_.pop_front();
    return point;
  }

  /// Returns a point while there are too few results to fit the model. It alternates between the priors' best
  /// points and points from all over the space.
  std::optional<Point> initial_point() {
    if (untried_.taken() % 2 == 0) {
      for (const Point& good_point : warm_start_.best_points()) {
        if (untried_.contains(good_point)) return good_point;
      }
    }
    const std::optional<std::size_t> category = coverage_.most_undersampled();
    std::vector<Point> points;
    for (int draw = 0; draw < initial_draws; ++draw) {
      Point point = category ? operators_.sample(*category) : operators_.sample();
      if (untried_.contains(point)) points.push_back(std::move(point));
    }
    if (points.empty()) {
      if (category) coverage_.skip(*category);
      return untried_.take_random(random_);
    }
    return points[most_promising_untested(points)];
  }

  /// Returns the index of the point that best combines round values with a distance from the points in
  /// flight.
  std::size_t most_promising_untested(const std::vector<Point>& points) const {
    const ModelInputs inputs = features_.encode(points);
    const std::vector<float> distances = model_.distances_to_nearest(
        inputs, features_.encode(std::vector(in_flight_.begin(), in_flight_.end())));
    ModelInputs::Column merits = inputs.trends.front();
    std::ranges::transform(merits, distances, merits.begin(), std::plus{});
    return static_cast<std::size_t>(std::ranges::max_element(merits) - merits.begin());
  }

  std::size_t next_turn() const { return untried_.taken() + queue_.size(); }
  bool climbs_rivals() const { return costs_.size() >= costs_before_rivals; }

  void plan_round(std::size_t count) {
    const CandidatePool pool = gather_pool();
    if (pool.points.size() == pool.in_flight) return;
    const std::vector<std::size_t> training_set = observed_.training_set(model_size, random_);
    const std::vector<Point> known = items_at(observed_.points(), training_set);
    const std::vector<float> scores = scores_of(items_at(observed_.times_us(), training_set));
    model_.fit(inputs_of(known), scores, known.size() < 64 ? 4 : 2);
    Posterior posterior = model_.posterior(inputs_of(pool.points));
    for (std::size_t i = 0; i < pool.in_flight; ++i) posterior.assume(i);

    std::vector<std::size_t> open(pool.points.size() - pool.in_flight);
    std::iota(open.begin(), open.end(), pool.in_flight);
    CategoryCoverage planned = coverage_;
    const std::vector<float> preferences = costs_.preferences(pool.points, random_);
    const std::vector<float> shortfalls = rivals_.shortfalls(pool.points, known, scores);
    std::vector<float> improvements;
    while (queue_.size() < count && !open.empty()) {
      if (climbs_rivals() && next_turn() % 3 == 2) {
        improvements = posterior.improvements(shortfalls);
      } else {
        improvements = posterior.improvements();
        std::ranges::transform(improvements, preferences, improvements.begin(), std::multiplies{});
      }
      const std::size_t pick = choose(pool, open, improvements, planned);
      std::erase(open, pick);
      queue_.push_back(pool.points[pick]);
      planned.add(pool.points[pick]);
      if (queue_.size() < count) posterior.assume(pick);
    }

    const auto kept = open.begin() + std::min<std::ptrdiff_t>(std::ssize(open), 40);
    std::ranges::partial_sort(open, kept, {}, [&](std::size_t i) { return std::pair(-improvements[i], i); });
    runners_up_ = items_at(pool.points, {open.begin(), kept});
  }

  /// Returns the most promising of the `open` points. Because the model can be confident and wrong, some
  /// turns choose only among the best point's neighbours, or within a category that is below its quota.
  std::size_t choose(const CandidatePool& pool, const std::vector<std::size_t>& open,
                     const std::vector<float>& improvements, CategoryCoverage& planned) {
    const auto best_among = [&](const auto& eligible) {
      std::optional<std::size_t> best;
      for (const std::size_t i : open) {
        if ((!best || improvements[i] > improvements[*best]) && eligible(i)) best = i;
      }
      return best;
    };
    const std::size_t turn = next_turn();
    const double left = remaining_ - static_cast<double>(queue_.size());
    const bool ending = left > 0 && left * 12 < static_cast<double>(turn);
    std::optional<std::size_t> pick;
    if (ending || turn % 6 == 0) {
      pick = best_among([&](std::size_t i) { return i < pool.neighbours_end; });
    } else if (const std::optional<std::size_t> category =
                   turn % 3 == 1 ? planned.most_undersampled() : std::nullopt) {
      pick = best_among(
          [&](std::size_t i) { return operators_.categories()[*category].contains(pool.points[i]); });
      if (!pick) {
        planned.skip(*category);
        coverage_.skip(*category);
      }
    }
    return pick ? *pick : best_among([](std::size_t) { return true; }).value();
  }

  /// Gathers the neighbours of the best points and of the last round's runners-up, and a sample of the space.
  CandidatePool gather_pool() {
    CandidatePool pool{.points = {in_flight_.begin(), in_flight_.end()}, .in_flight = in_flight_.size()};
    PointSet seen;
    const auto add = [&](const Point& point) {
      if (untried_.contains(point) && seen.insert(point).second) pool.points.push_back(point);
    };
    const auto add_mutants = [&](const std::vector<Point>& parents, int changes) {
      for (int i = 0; i < 200 && !parents.empty(); ++i) {
        if (const auto mutant = operators_.mutate(parents[random_below(parents.size(), random_)], changes))
          add(*mutant);
      }
    };
    const std::vector<Point> best_points = items_at(observed_.points(), observed_.best_points(10));
    for (const Point& good_point : best_points) {
      std::ranges::for_each(operators_.neighbours(good_point), add);
      if (&good_point == best_points.data()) pool.neighbours_end = pool.points.size();
    }
    for (const Point& peak : climbs_rivals() ? rivals_.peaks(observed_) : std::vector<Point>{})
      std::ranges::for_each(operators_.neighbours(peak), add);
    std::ranges::for_each(warm_start_.best_points(), add);
    std::ranges::for_each(runners_up_, add);
    add_mutants(best_points, 2);
    add_mutants(runners_up_, 1);
    for (int i = 0; i < 300; ++i) add(operators_.sample());
    return pool;
  }

  ModelInputs inputs_of(std::span<const Point> points) {
    ModelInputs inputs = features_.encode(points);
    warm_start_.add_trends(points, inputs);
    return inputs;
  }

  Space space_;
  std::mt19937_64 random_;
  UntriedPoints untried_;
  SearchOperators operators_;
  CategoryCoverage coverage_;
  FeatureEncoder features_;
  WarmStart warm_start_;
  GaussianProcess model_;
  CostModel costs_;
  RivalPeaks rivals_;
  Observations observed_;
  std::set<Point> in_flight_;
  std::deque<Point> queue_;
  std::vector<Point> runners_up_;  ///< The runners-up of the last round.
  double remaining_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_auto(const Space& space, std::uint64_t seed,
                                    const std::vector<Prior>& priors) {
  return std::make_unique<ModelSearch>(space, seed, priors);
}

}  // namespace warptune
