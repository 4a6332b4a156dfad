#pragma once

#include <span>
#include <string_view>

namespace warptune {

/// A file compiled into the binary by the build's `warptune_embed`.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace warptune
