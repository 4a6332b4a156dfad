#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// Failures whose messages differ only in their numbers.
struct MessageGroup {
  std::size_t example = 0;  ///< The row of one of these failures.
  std::size_t count = 0;
};

/// The candidates that failed with one status. Status::Ok stands for a time that is zero, negative or NaN.
struct StatusGroup {
  Status status = Status::Ok;
  std::size_t count = 0;
  std::vector<MessageGroup> messages;  ///< The most frequent message comes first.
  /// The values, such as "TILE=128", that all of these failures have but some other candidates do not. It is
  /// empty if there are too few failures to tell.
  std::vector<std::string> in_common;
};

/// Groups a study's failures by status, with the most frequent first.
std::vector<StatusGroup> group_failures(const Study& study);

/// Returns a phrase such as "did not compile". For Status::Ok, it is "had no valid time".
std::string_view what_happened(Status status);

std::string failures_finding(const Study& study, const std::vector<StatusGroup>& causes);

}  // namespace warptune::reports
