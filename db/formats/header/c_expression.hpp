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

/// Turns a spec's expressions into C for the exported header, whose prelude defines the operators. What
/// depends only on constants is worked out here, so only integer arithmetic on the variables is left.
class CTranslator {
 public:
  /// Thrown for an expression that needs fractions, text or lists when the header runs.
  struct Unsupported {};

  /// `variables` gives the C for each name that is unknown until then. `derived` must outlive this.
  CTranslator(Bindings constants, std::map<std::string, std::string> variables,
              const std::vector<NamedExpression>& derived);

  /// C for the expression's value as a number; `fallback` if it is empty.
  std::string integer(const Expression& expression, int fallback);

  /// C that is zero where the expression is false: plainly "0" or "1" if that is known already.
  std::string truth(const Expression& expression);

  /// The C declarations that the code so far refers to.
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
