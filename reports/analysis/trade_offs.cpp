#include "reports/analysis/trade_offs.hpp"

#include <fmt/core.h>

#include "reports/data/wording.hpp"

namespace warptune::reports {

std::optional<TradeOffs> trade_offs(const Study& study) {
  constexpr std::size_t max_others = 150;
  // Errors that are this close differ only by the order of rounding.
  constexpr float smaller = 0.9F;
  const auto error_of = [&](std::size_t row) { return study.candidates[row].max_error.value(); };
  const std::size_t stride = study.timed / max_others + 1;
  TradeOffs found;
  for (std::size_t rank = 0; rank < study.timed; ++rank) {
    const std::size_t row = study.ranking[rank];
    if (!study.candidates[row].max_error) continue;
    if (found.best.empty() || error_of(row) < smaller * error_of(found.best.back())) {
      found.best.push_back(row);
    } else if (rank % stride == 0) {
      found.others.push_back(row);
    }
  }
  if (found.best.size() < 2) return std::nullopt;
  const std::size_t fastest = found.best.front(), most_exact = found.best.back();
  if (2 * error_of(most_exact) > error_of(fastest)) return std::nullopt;
  found.finding = fmt::format("The fastest candidate's largest error is {:.2g}. For {:.2g}, one takes {} it.",
                              error_of(fastest), error_of(most_exact),
                              longer_than(study.time_us(most_exact) / study.time_us(fastest) - 1));
  return found;
}

}  // namespace warptune::reports
