#pragma once

#include "tuner/compile/program.hpp"

// Compares the arguments that a job passes with those that its compiled kernels take. type_fit.hpp has the
// rules for types.

namespace warptune {

/// Returns the reason if the job passes a kernel the wrong number of arguments, or one of the wrong size.
/// Such a launch is never safe.
std::optional<std::string> argument_size_mismatch(const Job& job, const Image& image);

/// Returns what argument_size_mismatch does, or else the first argument whose type is certainly a mistake,
/// such as an f16 array for a float*.
std::optional<std::string> signature_mismatch(const Job& job, const Image& image);

/// Returns a warning for each argument whose type is unexpected but may be meant, such as an i64 array for an
/// int*. Kernels are named without their template arguments, so that candidates give equal warnings.
std::vector<std::string> signature_doubts(const Job& job, const Image& image);

}  // namespace warptune
