#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// One value of a parameter, among the candidates in which the parameter is active.
struct ValueSummary {
  Value value;
  std::size_t tried = 0;
  std::optional<std::size_t> best;  ///< The fastest row; nothing if all failed.
};

/// What the choice of one parameter is worth when all the others are chosen well.
struct ParameterEffect {
  std::size_t column = 0;
  std::vector<ValueSummary> levels;      ///< In the order of their values.
  std::size_t fastest = 0, slowest = 0;  ///< Positions in `levels`.
  double ratio = 1;                      ///< The slowest level's time over the fastest's.
  bool clear = false;                    ///< Whether that is more than noise.
};

/// The parameters that were timed at two values or more, the largest effect first.
std::vector<ParameterEffect> effects(const Study& study);

std::string effects_finding(const Study& study, const std::vector<ParameterEffect>& ranked);

}  // namespace warptune::reports
