#pragma once

#include <span>
#include <string>

#include "reports/analysis/comparison.hpp"
#include "reports/data/study.hpp"

namespace warptune::reports {

struct PageOptions {
  std::string version;
  /// What the comparison's earlier side is, for the reader: "old.db". Empty: each study's previous run.
  std::string before;
  /// Small enough to mail and to open at once. Only a single study's summary can pass it.
  std::size_t max_bytes = 4'800'000;
};

struct Page {
  std::string html;
  std::size_t studies_left_out = 0;
  std::size_t candidates = 0;
  std::size_t candidates_left_out = 0;  ///< Of the tables. Findings still count those of the studies shown.
  std::string omissions;                ///< What the page says of the two, or "".
};

/// One self-contained HTML file. The same input gives the same bytes.
Page make_page(std::span<const Study> studies, const Comparison& comparison, const PageOptions& options);

/// False in a build without Chart.js, whose pages show tables in place of charts.
bool has_charts();

}  // namespace warptune::reports
