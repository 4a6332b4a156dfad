#pragma once

#include <set>
#include <sstream>

#include "db/base/words.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {

/// What a library in the build tree exports, sorted, apart from its other versions. Names of that version
/// lose it and their "warptune_".
inline std::string exported_symbols(const std::string& library, const std::string& version) {
  constexpr std::string_view prefix = "warptune_";
  std::istringstream lines(
      run_program({"/usr/bin/env", "nm", "--dynamic", "--defined-only", build_dir() / "lib" / library}).out);
  std::set<std::string> names;
  for (std::string address, kind, name; lines >> address >> kind >> name;) {
    const bool of_another_version =
        name.starts_with(prefix) && name.find("@@WARPTUNE_") != std::string::npos && !name.ends_with(version);
    if (kind == "A" || of_another_version) continue;
    const bool regular = name.starts_with(prefix) && name.ends_with("@@" + version);
    names.insert(regular ? name.substr(prefix.size(), name.find('@') - prefix.size()) : name);
  }
  return joined(std::vector<std::string>(names.begin(), names.end()), " ");
}

}  // namespace warptune::testing
