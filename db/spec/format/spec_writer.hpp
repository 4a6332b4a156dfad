#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "db/spec/spec.hpp"

namespace warptune {

/// A JSON object, built as text, with its keys in the order added.
class JsonObject {
 public:
  /// `json` is already JSON. Nothing is added if it is empty.
  JsonObject& add(std::string_view key, std::string_view json);
  std::string text() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

// A spec and its parts as compact JSON with every default spelled out, which read_spec reads back without a
// folder. Fingerprints hash this text, so a change to it makes every stored result stale.

/// Everything but Spec::files.
std::string write_spec(const Spec& spec);

std::string write_options(const std::vector<TextTemplate>& options);
std::string write_named(const std::vector<NamedExpression>& expressions);
std::string write_arguments(const std::vector<Argument>& arguments);
std::string write_launches(const std::vector<Launch>& launches);
std::string write_reference(const Reference& reference);

}  // namespace warptune
