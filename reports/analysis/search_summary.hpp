#pragma once

#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// A histogram of a study's times. Its bins have equal widths on a logarithmic scale.
struct Distribution {
  double low_us = 0, high_us = 0;
  std::vector<std::size_t> counts;  ///< Empty if no candidate has a time.
  std::string finding;
};
Distribution distribution(const Study& study);

/// Returns a sentence on how soon the search found its best candidate.
std::string progress_finding(const Study& study);

/// Returns a sentence that compares the finalist that uses the least energy with the fastest one. Returns ""
/// if no energy was measured.
std::string energy_finding(const Study& study);

}  // namespace warptune::reports
