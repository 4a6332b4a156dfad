#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/formats/export/export_source.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// A GPU and a problem, with the configurations of the table that were timed there, the one to use first.
struct HeaderEntry {
  Run run;
  std::optional<Spec> spec;
  std::vector<Finalist> choices;
};

/// What the exported header holds for one kernel. Its subjects have the same dimensions and labels.
struct HeaderTable {
  std::vector<Config> configs;  ///< Sorted.
  std::vector<HeaderEntry> entries;
  std::vector<std::pair<Run, Config>> failures;  ///< Where one of `configs` is known not to work.
};

/// From the standing winners among the selected runs, one for each GPU and problem: measured before imported,
/// by time before by energy, cold before warm. Winners of a kernel's older source are left out, with a note.
std::vector<HeaderTable> header_tables(const ExportSource& source, std::optional<double> within,
                                       std::vector<std::string>& notes);

}  // namespace warptune
