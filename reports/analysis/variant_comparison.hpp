#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// Compares the variants that a study's spec names with each other and with the winner.
struct VariantComparison {
  struct NamedRow {
    std::string name;
    std::optional<std::size_t> row;  ///< Is nothing if the variant was not tried in this study.
  };
  std::vector<NamedRow> entries;  ///< They are in the spec's order.
  std::string finding;            ///< Is empty if no variant has a time.
  /// A sentence for each variant that differs from an earlier one in a single parameter.
  std::vector<std::string> single_changes;
};

VariantComparison compare_variants(const Study& study);

}  // namespace warptune::reports
