#include <fmt/core.h>

#include "db/base/error.hpp"
#include "tuner/search/strategies.hpp"

namespace warptune {

namespace {

class ExhaustiveSearch final : public Strategy {
 public:
  explicit ExhaustiveSearch(const Space& space) : space_(space), known_(space.size()) {}

  std::vector<Point> ask(std::size_t count) override {
    std::vector<Point> points;
    for (; points.size() < count && next_ < space_.size(); ++next_) {
      if (!known_[next_]) points.push_back(space_.at(next_));
    }
    return points;
  }

  void tell(const Point& point, std::optional<double> /*time_us*/) override { reserve(point); }

  void reserve(const Point& point) override {
    if (const std::optional<std::size_t> index = space_.index_of(point)) known_[*index] = true;
  }

 private:
  Space space_;
  std::vector<bool> known_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_exhaustive(const Space& space) {
  if (!space.listed()) {
    throw InputError(
        fmt::format("the space, with about {:.2g} legal configurations among {:.2g}, is too large for an "
                    "exhaustive search; use the strategy "
                    "'auto' with a budget, or narrow the space with --where",
                    space.valid(), space.cartesian()));
  }
  return std::make_unique<ExhaustiveSearch>(space);
}

}  // namespace warptune
