#pragma once

#include "reports/explain/figures.hpp"

namespace warptune::reports {

/// Something that slows a configuration down.
struct Cause {
  std::string rule;  ///< Such as "bank_conflicts". docs/explain.md lists the rules.
  /// It compares two configurations under one rule, where more is worse.
  double severity = 0;
  std::string text;  ///< Words that follow "it", such as "has 31 bank conflicts per load from shared memory".
};

/// Returns the causes that the figures show. One that can bring about another comes before it.
std::vector<Cause> causes_of(const Figures& figures, const Run& run);

}  // namespace warptune::reports
