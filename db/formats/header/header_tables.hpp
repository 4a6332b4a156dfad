#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/formats/export/export_source.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// One GPU and problem, with the table's configurations that were timed there. The preferred one is first.
struct HeaderEntry {
  Run run;
  const Spec* spec = nullptr;  ///< It belongs to the ExportSource, and is null for an imported run.
  std::vector<Finalist> choices;
};

/// What the exported header holds for one kernel. All entries have the same dimension and label names.
struct HeaderTable {
  std::vector<Config> configs;  ///< Sorted.
  std::vector<HeaderEntry> entries;
  std::vector<std::pair<Run, Config>> failures;  ///< Where one of `configs` is known not to work.
  std::vector<Run> portfolio_runs;               ///< In the order in which lookup prefers their portfolios.
};

/// Builds the tables from the current winners among the selected runs. Each TuningKey gets the one that
/// lookup prefers. Winners of an older version of a kernel are left out, with a note.
std::vector<HeaderTable> header_tables(const ExportSource& source, std::optional<double> within,
                                       std::vector<std::string>& notes);

}  // namespace warptune
