#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/space/space.hpp"

namespace warptune {

/// Chooses what to try. The loop belongs to the tuner. The same seed and the same calls give the same points.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Up to `count` points that were neither asked for nor told before. Earlier points may still be in
  /// flight. Nothing, with none in flight, means that the search is over.
  virtual std::vector<Point> ask(std::size_t count) = 0;

  /// A point's time, or nothing if it failed. The point may be one that was never asked for.
  virtual void tell(const Point& point, std::optional<double> time_us) = 0;

  /// Keeps a point that the tuner evaluates by its own choice from being proposed. It is told later.
  virtual void reserve(const Point& point) = 0;

  /// About how many more points the budget allows. Called whenever the estimate changes.
  virtual void expect(double /*remaining*/) {}
};

/// Results of the same kernel from another GPU, size or version of the source.
struct Prior {
  /// Configurations need not be in the space. Nothing for a time means that it failed.
  std::vector<std::pair<Config, std::optional<double>>> results;
  double relevance = 1;  ///< In (0, 1]: how alike the two settings seem before anything is measured.
};

std::vector<std::string> strategy_names();

/// Throws InputError for an unknown name.
void check_strategy(std::string_view name);

/// Throws InputError for an unknown name, or for `exhaustive` in a space that is not listed.
std::unique_ptr<Strategy> make_strategy(std::string_view name, const Space& space, std::uint64_t seed,
                                        const std::vector<Prior>& priors = {});

}  // namespace warptune
