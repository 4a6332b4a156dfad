#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "db/spec/spec.hpp"

namespace warptune {

namespace expr {
struct Node;
}

/// Translates a spec's expressions into C for the exported header, whose prelude defines the operators. Parts
/// that depend only on constants are evaluated here, which leaves only integer arithmetic on the variables.
class CTranslator {
 public:
  /// Thrown for an expression that needs fractions, text or lists when the header runs.
  struct Unsupported {};

  /// `variables` gives the C code for each name whose value is known only when the header runs. `derived`
  /// must outlive the translator.
  CTranslator(Bindings constants, std::map<std::string, std::string> variables,
              const std::vector<NamedExpression>& derived);

  /// Returns C code for the expression's value, or for `fallback` if the expression is empty.
  std::string integer(const Expression& expression, int fallback);

  /// Returns C code that is zero where the expression is false. The code is "0" or "1" if the result is
  /// constant.
  std::string truth(const Expression& expression);

  /// Returns the C declarations that the code translated so far refers to.
  const std::string& declarations() const { return declarations_; }

 private:
  using Node = expr::Node;

  bool varies(const Node& node) const;
  std::optional<bool> known_truth(const Node& node) const;
  std::string constant(const Node& node) const;
  std::string code(const Node& node);
  std::string test(const Node& node);
  std::string variable(const std::string& name);
  std::string logic(const Node& node, bool as_test);
  std::string binary(const Node& left, const Node& link, const Node& right);
  std::string call(const Node& node);

  Bindings constants_;
  std::map<std::string, std::string> variables_;  ///< Empty for a derived name that is not declared yet.
  const std::vector<NamedExpression>& derived_;
  std::string declarations_;
  int declared_ = 0;
};

}  // namespace warptune
