#pragma once

#include "tuner/backend/backend.hpp"
#include "tuner/backend/candidate_source.hpp"

namespace warptune {

/// The kernels that make a problem's inputs (`initializer`) and its expected outputs (`reference`).
struct ReferenceSources {
  std::optional<CandidateSource> initializer, reference;
};

/// Throws InputError if the reference cannot run at this size.
ReferenceSources resolve_reference(const Spec& spec, const Gpu& gpu, const Problem& problem);

/// Describes the arrays of the task at `problem`. The caller adds the compiled initializer and reference.
WorkloadPlan plan_workload(const Task& task, const Gpu& gpu, const Problem& problem);

}  // namespace warptune
