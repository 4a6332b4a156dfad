#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/formats/export/export_source.hpp"

namespace warptune {

// The formats are described in docs/formats.md. Each writer holds one run in memory at a time, and gives the
// same text for the same runs.

using TextSink = std::function<void(std::string_view)>;

struct Exported {
  std::size_t runs = 0;
  std::size_t results = 0;  ///< For a header: its distinct configurations.
  std::vector<std::string> notes;
};

Exported export_json(const ExportSource& selection, const TextSink& sink);
Exported export_t4(const ExportSource& selection, const TextSink& sink);
Exported export_csv(const ExportSource& selection, const TextSink& sink);

/// Of the standing winners. With `within`, a fraction, it holds only as many configurations as it takes to
/// keep every GPU and size within that loss. Writes nothing if there is no winner.
Exported export_header(const ExportSource& selection, std::optional<double> within, const TextSink& sink);

}  // namespace warptune
