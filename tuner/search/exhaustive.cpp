#include <fmt/core.h>

#include <algorithm>

#include "db/base/error.hpp"
#include "tuner/search/strategies.hpp"

namespace warptune {

namespace {

/// In a large space, `auto` chooses the first points, so that a search which is stopped has a good answer.
constexpr std::size_t min_guided_space = 512, max_guided_points = 256;

class ExhaustiveSearch final : public Strategy {
 public:
  ExhaustiveSearch(const Space& space, std::uint64_t seed, const std::vector<Prior>& priors)
      : space_(space), known_(space.size()) {
    if (space.size() >= min_guided_space) guide_ = make_auto(space, seed, priors);
  }

  std::vector<Point> ask(std::size_t count) override {
    std::vector<Point> points =
        guide_ != nullptr ? guide_->ask(std::min(count, guided_left_)) : std::vector<Point>{};
    for (const Point& point : points) reserve(point);
    guided_left_ -= points.size();
    if (guided_left_ == 0) guide_.reset();
    for (; points.size() < count && next_ < space_.size(); ++next_) {
      if (!known_[next_]) reserve(points.emplace_back(space_.at(next_)));
    }
    return points;
  }

  void tell(const Point& point, std::optional<double> time_us) override {
    reserve(point);
    if (guide_ != nullptr) guide_->tell(point, time_us);
  }

  void reserve(const Point& point) override {
    if (const std::optional<std::size_t> index = space_.index_of(point)) known_[*index] = true;
    if (guide_ != nullptr) guide_->reserve(point);
  }

 private:
  Space space_;
  std::vector<bool> known_;
  std::size_t next_ = 0;
  std::unique_ptr<Strategy> guide_;
  std::size_t guided_left_ = max_guided_points;
};

}  // namespace

std::unique_ptr<Strategy> make_exhaustive(const Space& space, std::uint64_t seed,
                                          const std::vector<Prior>& priors) {
  if (!space.listed()) {
    throw InputError(
        fmt::format("the space, with about {:.2g} legal configurations among {:.2g}, is too large for an "
                    "exhaustive search; use the strategy "
                    "'auto' with a budget, or narrow the space with --where",
                    space.valid(), space.cartesian()));
  }
  return std::make_unique<ExhaustiveSearch>(space, seed, priors);
}

}  // namespace warptune
