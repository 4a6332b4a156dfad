#pragma once

#include "db/lookup/choice.hpp"

// The caveats of an answer are those of the run that it comes from, and two that depend on the request:
// "unchecked_size" and "unlisted_value".

namespace warptune {

class KernelVersions;

/// Returns the names of an answer's caveats. The answer must have a source. Throws StoreError.
std::vector<std::string> caveats_of(const Choice& choice, KernelVersions& versions);

/// Returns whether a configuration is known to have been verified at no other size than its run's. `checked`
/// is its Finalist::checked_sizes, and `spec`, which may be null, is the one that it was tuned with.
bool checked_at_no_other_size(const Run& run, const std::optional<std::vector<Problem>>& checked,
                              const Spec* spec);

/// Returns a sentence that says what a caveat of a run means.
std::string explain_caveat(std::string_view name);

/// Returns a sentence that says what one of an answer's caveats means for that answer.
std::string explain_caveat(std::string_view name, const Choice& choice);

}  // namespace warptune
