#include "tuner/process/wire.hpp"

#include <fmt/core.h>

namespace warptune::wire {

std::uint64_t version_of(std::uint64_t structure) {
  for (const char digit : std::string_view(WARPTUNE_VERSION)) structure = structure * 131 + digit;
  return structure;
}

std::string_view take(std::string_view& in, std::size_t bytes) {
  if (bytes > in.size()) throw Error("a message between warptune's programs was cut short");
  const std::string_view taken = in.substr(0, bytes);
  in.remove_prefix(bytes);
  return taken;
}

void take_version(std::string_view& in, std::uint64_t structure, std::string_view sender) {
  if (read<std::uint64_t>(in) == version_of(structure)) return;
  throw VersionMismatch(fmt::format(
      "{} belongs to another version of warptune than this one ({}). Use the same installation on every "
      "machine, and check WARPTUNE_WORKER and WARPTUNE_COMPILER",
      sender, WARPTUNE_VERSION));
}

}  // namespace warptune::wire
