#pragma once

#include <variant>

#include "db/spec/legality.hpp"
#include "tuner/compile/signature.hpp"
#include "tuner/worker/protocol.hpp"

namespace warptune {

/// A candidate before it is compiled.
struct CandidateSource {
  Job job;
  Program program;
};

/// Resolves a configuration into its source and launches. Returns a `cannot_launch` result if it is not
/// legal.
std::variant<CandidateSource, Result> resolve_candidate(const Spec& spec, const Gpu& gpu,
                                                        const Problem& problem, const Config& config);

/// Joins a candidate's source and its compiled code. Returns a failed result if the compile failed, or if the
/// kernels do not fit their arguments or the GPU.
std::variant<Candidate, Result> assemble_candidate(const Config& config, const CandidateSource& source,
                                                   const Compiled& compiled, const Gpu& gpu);

/// Returns how messages name a kernel at a size, such as "copy n=1024".
std::string title_of(const std::string& kernel, const Problem& problem);

Result failed_result(const Config& config, Status status, std::string message);

/// Throws InputError if the spec's kernel cannot run here, as with a T1 file for OpenCL.
void require_runnable(const Spec& spec);

/// Returns the configuration that stands for one of a spec's baselines, for resolve_candidate and a
/// FinalsRequest.
Config baseline_config(const std::string& name);
bool is_baseline(const Config& config);

/// Tells the user which of the spec's values are still marked as guesses, if any are.
void note_guesses(const Spec& spec, const std::function<void(const std::string&)>& note);

}  // namespace warptune
