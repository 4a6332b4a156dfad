#pragma once

#include <optional>
#include <span>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// Returns a few configurations such that each ranking has one that takes at most 1 + `within` times its
/// winner's time. Each ranking must start with its winner. The set is chosen greedily and has no redundant
/// member, but it need not be the smallest. Without `within`, it holds all the winners.
std::vector<Config> config_subset(std::span<const std::vector<Finalist>> rankings,
                                  std::optional<double> within);

}  // namespace warptune
