#pragma once

#include "tuner/cli/output.hpp"
#include "tuner/tuning/failure_tally.hpp"

namespace warptune {

/// Prints the first few causes of failure to standard output, each with its count and an example.
void print_failures(const FailureTally& failures);

/// Returns an array with one object per cause. Its fields are status, count, message and config.
Json json_of(const FailureTally& failures);

}  // namespace warptune
