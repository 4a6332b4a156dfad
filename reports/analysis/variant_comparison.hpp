#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// The textbook variants that a study's spec names, against each other and against the winner.
struct VariantComparison {
  struct NamedRow {
    std::string name;
    std::optional<std::size_t> row;  ///< Nothing if it was not tried here.
  };
  std::vector<NamedRow> entries;  ///< In the spec's order.
  std::string finding;            ///< "" if no variant has a time.
  /// A sentence for each variant that differs from an earlier one in a single parameter.
  std::vector<std::string> single_changes;
};

VariantComparison compare_variants(const Study& study);

}  // namespace warptune::reports
