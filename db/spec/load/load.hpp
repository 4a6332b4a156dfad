#pragma once

#include <string>
#include <string_view>

#include "db/spec/t1/t1_reader.hpp"

namespace warptune {

inline constexpr std::size_t max_spec_bytes = std::size_t{8} << 20;  ///< Of a spec or T1 file, unpacked.

/// A built-in kernel by name, or a spec or T1 file (or a folder with a spec.json). Throws InputError.
Spec load_spec(const std::string& name_or_path, const NoteSink& note = {});

/// The text of a spec or T1 file at `path`, whose other files are in `folder`. Throws InputError.
Spec parse_spec(std::string_view text, const std::string& path, const SpecFolder& folder,
                const NoteSink& note = {});

}  // namespace warptune
