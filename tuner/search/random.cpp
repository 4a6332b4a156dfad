#include "tuner/search/strategies.hpp"
#include "tuner/search/untried_points.hpp"

namespace warptune {

namespace {

class RandomSearch final : public Strategy {
 public:
  RandomSearch(const Space& space, std::uint64_t seed) : untried_(space), random_(seed) {}

  std::vector<Point> ask(std::size_t count) override {
    untried_.begin_batch();
    std::vector<Point> points;
    while (points.size() < count) {
      std::optional<Point> point = untried_.take_random(random_);
      if (!point) break;
      points.push_back(std::move(*point));
    }
    return points;
  }

  void tell(const Point& point, std::optional<double> /*time_us*/) override { untried_.take(point); }
  void reserve(const Point& point) override { untried_.take(point); }

 private:
  UntriedPoints untried_;
  std::mt19937_64 random_;
};

}  // namespace

std::unique_ptr<Strategy> make_random(const Space& space, std::uint64_t seed) {
  return std::make_unique<RandomSearch>(space, seed);
}

}  // namespace warptune
