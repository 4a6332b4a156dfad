#pragma once

#include "reports/data/study.hpp"

namespace warptune::reports {

/// Time against the largest error, in a study whose candidates differ in precision.
struct TradeOffs {
  std::vector<std::size_t> best;    ///< The rows that no other beats in both, fastest first.
  std::vector<std::size_t> others;  ///< A sample of the rest.
  std::string finding;
};

/// Returns nothing unless a slower candidate has at most half of the fastest one's error.
std::optional<TradeOffs> trade_offs(const Study& study);

}  // namespace warptune::reports
