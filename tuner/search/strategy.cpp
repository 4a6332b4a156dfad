#include <fmt/core.h>

#include <algorithm>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "tuner/search/strategies.hpp"

namespace warptune {

std::vector<std::string> strategy_names() { return {"auto", "exhaustive", "genetic", "random"}; }

void check_strategy(std::string_view name) {
  const std::vector<std::string> names = strategy_names();
  if (std::ranges::find(names, name) != names.end()) return;
  throw InputError(
      fmt::format("unknown strategy '{}' (there are {}){}", name, joined(names), suggestion(name, names)));
}

std::unique_ptr<Strategy> make_strategy(std::string_view name, const Space& space, std::uint64_t seed,
                                        const std::vector<Prior>& priors) {
  check_strategy(name);
  if (name == "exhaustive") return make_exhaustive(space, seed, priors);
  if (name == "genetic") return make_genetic(space, seed);
  if (name == "random") return make_random(space, seed);
  return make_auto(space, seed, priors);
}

}  // namespace warptune
