#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/formats/export/export_source.hpp"

namespace warptune {

// This folder and ../header write a database's runs in the formats that docs/formats.md describes. An
// ExportSource chooses and loads the runs, and each export function passes its text to a TextSink in pieces.
// Each holds one run in memory at a time, and gives the same text for the same runs. Only one thread at a
// time may use an ExportSource.

using TextSink = std::function<void(std::string_view)>;

struct Exported {
  std::size_t runs = 0;
  std::size_t results = 0;  ///< For a header, this counts the distinct configurations.
  std::vector<std::string> notes;
};

Exported export_json(const ExportSource& selection, const TextSink& sink);
Exported export_t4(const ExportSource& selection, const TextSink& sink);
Exported export_csv(const ExportSource& selection, const TextSink& sink);

/// Writes a C header with the current winners, or nothing if there are none. If `within` is given, the header
/// holds only as many configurations as it takes to keep every GPU and size within that fraction of its best
/// time.
Exported export_header(const ExportSource& selection, std::optional<double> within, const TextSink& sink);

}  // namespace warptune
