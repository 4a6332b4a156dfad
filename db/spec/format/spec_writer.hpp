#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "db/json/json_text.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

// These functions write a spec and its parts as compact JSON with every default spelled out, which read_spec
// reads back without a folder. Fingerprints hash this text, so a change to it makes every stored result
// stale.

/// Writes everything except Spec::files.
std::string write_spec(const Spec& spec);

JsonText write_options(const std::vector<TextTemplate>& options);
JsonText write_named(const std::vector<NamedExpression>& expressions);
JsonText write_arguments(const std::vector<Argument>& arguments);
JsonText write_launches(const std::vector<Launch>& launches);
JsonText write_reference(const Reference& reference);

}  // namespace warptune
