#pragma once

#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// How a study's times are spread. Bins have equal widths on a logarithmic scale.
struct Distribution {
  double low_us = 0, high_us = 0;
  std::vector<std::size_t> counts;  ///< Empty if no candidate has a time.
  std::string finding;
};
Distribution distribution(const Study& study);

/// How soon the search found what it ended with.
std::string progress_finding(const Study& study);

/// What the most frugal finalist saves and costs; "" where no energy was measured.
std::string energy_finding(const Study& study);

}  // namespace warptune::reports
