#pragma once

// This folder turns studies into one HTML file. make_page fills in the templates of reports/web, which are
// embedded in the program. The Overview is rendered here (overview.hpp). The other views are drawn in the
// browser from JSON that page_data.hpp, study_data.hpp and table_data.hpp write. All markup is built as Html,
// which escapes text. Any thread may call these functions.

#include <span>
#include <string>

#include "reports/analysis/comparison.hpp"
#include "reports/data/study.hpp"

namespace warptune::reports {

struct PageOptions {
  std::string version;
  /// Names the earlier side of the comparison, such as "old.db". Empty means each study's previous run.
  std::string before;
  /// Keeps the page small enough to email and quick to open. A page exceeds this only if one study's summary
  /// does.
  std::size_t max_bytes = 4'800'000;
};

struct Page {
  std::string html;
  std::size_t studies_left_out = 0;
  std::size_t candidates = 0;
  /// The candidates that the tables omit. The findings of the studies that are shown still count them.
  std::size_t candidates_left_out = 0;
  std::string omissions;  ///< The page's own note on what it left out, or "" if it is complete.
};

/// Makes a self-contained HTML file. The same input always gives the same bytes.
Page make_page(std::span<const Study> studies, const Comparison& comparison, const PageOptions& options);

/// Returns false in a build without Chart.js, whose pages show tables in place of charts.
bool has_charts();

}  // namespace warptune::reports
