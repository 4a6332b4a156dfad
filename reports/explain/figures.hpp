#pragma once

#include "reports/data/study.hpp"

namespace warptune::reports {

/// What is stored about one configuration of a study, which has a time.
struct Figures {
  std::string name;     ///< Such as "winner", "default" or a variant's name.
  std::string changes;  ///< The parameters in which it differs from the default, and which have an effect.
  Config config;
  double time_us = 0;
  Resources resources;
  double occupancy = 0;  ///< See Result::occupancy.
  /// The size of the timed launch that is repeated most, or zeros if it is unknown.
  std::int64_t blocks = 0, block_threads = 0;
  Counters counters;

  std::optional<double> counter(std::string_view counter_name) const {
    const auto found = counters.find(counter_name);
    return found != counters.end() ? std::optional(found->second) : std::nullopt;
  }
  /// Returns one counter divided by another, if both are known and the second is not zero.
  std::optional<double> ratio(std::string_view dividend, std::string_view divisor) const {
    return counter(dividend) && counter(divisor) > 0 ? std::optional(*counter(dividend) / *counter(divisor))
                                                     : std::nullopt;
  }
};

Figures figures_of(const Study& study, std::size_t row, std::string name);

/// Returns the bytes that a job read from DRAM and wrote to it, as a multiple of the spec's `bytes`.
std::optional<double> traffic_ratio(const Figures& figures, const Run& run);

/// The reason for which warps wait most, and its share of all the stalls that are counted.
struct Stall {
  std::string_view what;
  double share = 0;
};
std::optional<Stall> leading_stall(const Figures& figures);

/// Returns rows of text, each with a heading and one cell per configuration. It leaves out rows that none
/// has.
std::vector<std::vector<std::string>> figures_table(std::span<const Figures> all, const Study& study);

}  // namespace warptune::reports
