#pragma once

#include <string>
#include <variant>

#include "db/spec/job.hpp"

// A configuration is legal for a GPU and a problem if it meets the spec's rules, its expressions can be
// evaluated, and its launches are within the GPU's limits. Tuning, lookup and the T1 reader all ask here.

namespace warptune {

/// Says why a configuration is not legal.
struct Illegal {
  std::string reason;
};

/// Returns the job of the configuration in `scope` (see make_scope), if that configuration is legal.
std::variant<Job, Illegal> make_legal_job(const Spec& spec, const Gpu& gpu, const Bindings& scope);

bool is_legal(const Spec& spec, const Gpu& gpu, const Problem& problem, const Config& config);

}  // namespace warptune
