#include <algorithm>

#include "tuner/search/observations.hpp"
#include "tuner/search/search_operators.hpp"
#include "tuner/search/strategies.hpp"
#include "tuner/search/untried_points.hpp"

namespace warptune {

namespace {

/// A steady-state genetic algorithm, whose population is the best points so far. It has no generations to
/// wait for, so any number of points can be in flight.
class GeneticSearch final : public Strategy {
 public:
  GeneticSearch(const Space& space, std::uint64_t seed)
      : random_(seed), untried_(space), operators_(space, random_()) {}

  std::vector<Point> ask(std::size_t count) override {
    untried_.begin_batch();
    const std::vector<Point> population =
        items_at(observed_.points(), observed_.best_points(population_size));
    std::vector<Point> points;
    while (points.size() < count) {
      std::optional<Point> point = offspring(population);
      if (!point) point = untried_.take_random(random_);
      if (!point) break;
      points.push_back(std::move(*point));
    }
    return points;
  }

  void tell(const Point& point, std::optional<double> time_us) override {
    untried_.take(point);
    observed_.add(point, time_us);
  }

  void reserve(const Point& point) override { untried_.take(point); }

 private:
  static constexpr std::size_t population_size = 12;
  static constexpr int attempts = 30;

  /// Returns the best of three random members of the population, which must be sorted with the best first.
  const Point& parent(const std::vector<Point>& population) {
    std::size_t rank = population.size();
    for (int round = 0; round < 3; ++round) rank = std::min(rank, random_below(population.size(), random_));
    return population[rank];
  }

  std::optional<Point> breed(const std::vector<Point>& population) {
    const std::size_t roll = random_below(10, random_);
    if (population.size() < population_size || roll == 0) return operators_.sample();
    const Point& first_parent = parent(population);
    if (roll <= 4) return operators_.crossover(first_parent, parent(population));
    if (roll <= 6) return operators_.mutate(first_parent, 2);
    const std::vector<Point>& neighbours = operators_.neighbours(first_parent);
    if (neighbours.empty()) return std::nullopt;
    return neighbours[random_below(neighbours.size(), random_)];
  }

  std::optional<Point> offspring(const std::vector<Point>& population) {
    for (int attempt = 0; attempt < attempts; ++attempt) {
      std::optional<Point> child = breed(population);
      if (child && untried_.take(*child)) return child;
    }
    return std::nullopt;
  }

  std::mt19937_64 random_;
  UntriedPoints untried_;
  SearchOperators operators_;
  Observations observed_;
};

}  // namespace

std::unique_ptr<Strategy> make_genetic(const Space& space, std::uint64_t seed) {
  return std::make_unique<GeneticSearch>(space, seed);
}

}  // namespace warptune
