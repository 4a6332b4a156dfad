#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// Failures whose messages differ only in their numbers.
struct MessageGroup {
  std::size_t example = 0;  ///< A row.
  std::size_t count = 0;
};

/// The candidates that failed in one way. Status::Ok stands for a time of zero, below zero or NaN.
struct StatusGroup {
  Status status = Status::Ok;
  std::size_t count = 0;
  std::vector<MessageGroup> messages;  ///< The most frequent first.
  /// Values that all of these have, and not all candidates: "TILE=128". Empty if they are too few to tell.
  std::vector<std::string> in_common;
};

/// The most frequent first.
std::vector<StatusGroup> group_failures(const Study& study);

/// "did not compile", "gave wrong output"; for Status::Ok, "had no valid time".
std::string_view what_happened(Status status);

std::string failures_finding(const Study& study, const std::vector<StatusGroup>& causes);

}  // namespace warptune::reports
