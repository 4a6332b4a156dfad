#pragma once

#include <string>

#include "db/model/records.hpp"
#include "db/spec/job.hpp"

namespace warptune {

/// The body of a C function of the exported header, `int (size, sms, choice)`. It says whether one
/// configuration is legal at the caller's size, and writes the launch geometry into `choice`.
struct CRules {
  std::string body;
  bool general = false;  ///< False if it accepts only the size that was timed.
};

/// Returns the job of `config` at the size of `run`. Throws InputError.
Job timed_job(const Spec& spec, const Run& run, const Config& config);

/// Returns the rules for `config` with the GPU and the labels of `run`. `spec` is null for an imported run.
CRules c_rules(const Spec* spec, const Run& run, const Config& config);

}  // namespace warptune
