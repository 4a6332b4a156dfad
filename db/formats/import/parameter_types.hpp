#pragma once

#include <functional>
#include <set>
#include <string>

#include "db/model/records.hpp"

namespace warptune {

struct Spec;

// A tool that saves a file again may turn 16 into 16.0 or "16", which would be another candidate and another
// macro. These functions give each value its intended type back.

/// The parameters in which 1.0 means a float.
using FloatParameters = std::set<std::string, std::less<>>;

/// Returns the number that `text` spells if it would be printed the same way, or as C's "%f" prints it.
/// Otherwise it returns the text.
Value unquoted(std::string text);

/// Adds the parameter to `floats` if the value is a float that no integer equals.
void note_fraction(const std::string& parameter, const Value& value, FloatParameters& floats);

/// Turns whole floats into integers, except in the parameters of `floats`.
void restore_integers(Config& config, const FloatParameters& floats);

/// Corrects a run of our own export that has no spec, in the way that another tuner's run is corrected.
/// `floats` are those that the file declares.
void restore_types(RunRecord& record, FloatParameters floats);

/// Corrects a run of our own export, so that its values have the types that its spec lists.
void restore_types(RunRecord& record, const Spec& spec);

}  // namespace warptune
