#pragma once

#include <optional>
#include <span>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// A few configurations such that each ranking (none empty, each with its winner first) has one that takes at
/// most 1 + `within` times its winner's time. Only measured times count. The set is greedy, and has no member
/// that could go, but it need not be the smallest. Without `within`, it is the winners.
std::vector<Config> config_subset(std::span<const std::vector<Finalist>> rankings,
                                  std::optional<double> within);

}  // namespace warptune
