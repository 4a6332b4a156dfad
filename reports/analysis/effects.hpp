#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// Summarises the candidates that have one value of a parameter. Only those whose `when` holds are counted.
struct ValueSummary {
  Value value;
  std::size_t tried = 0;
  std::optional<std::size_t> best;  ///< The fastest row, or nothing if all of them failed.
};

/// Says how much one parameter changes the time, when all the other parameters are chosen well.
struct ParameterEffect {
  std::size_t column = 0;
  std::vector<ValueSummary> levels;      ///< One entry per value, in ascending order.
  std::size_t fastest = 0, slowest = 0;  ///< Positions in `levels`.
  double ratio = 1;    ///< The best time at the slowest value, divided by that at the fastest.
  bool clear = false;  ///< Is true if that difference is larger than the noise.
};

/// Returns the effect of each parameter that was timed at two or more values, with the largest first.
std::vector<ParameterEffect> effects(const Study& study);

std::string effects_finding(const Study& study, const std::vector<ParameterEffect>& ranked);

}  // namespace warptune::reports
