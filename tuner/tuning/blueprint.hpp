#pragma once

#include <variant>

#include "db/spec/legality.hpp"
#include "tuner/worker/protocol.hpp"

namespace warptune {

/// A candidate before it is compiled.
struct Blueprint {
  Job job;
  Program program;
};

/// Or a `cannot_launch` result, where the GPU's limits or the spec's expressions already rule it out.
std::variant<Blueprint, Result> draw_up(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                        const Config& config);

/// Or the failed result, where the compile failed or its kernels do not fit the job or the GPU.
std::variant<Candidate, Result> assemble(const Config& config, const Blueprint& blueprint,
                                         const Compiled& compiled, const Gpu& gpu);

Result failed(const Config& config, Status status, std::string message);

/// Throws InputError if only the spec's space can be read.
void require_runnable(const Spec& spec);

}  // namespace warptune
