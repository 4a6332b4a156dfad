#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/expr/value.hpp"
#include "db/model/problem.hpp"

namespace warptune {

/// The few configurations that serve a range of sizes, and the rule that chooses among them.
struct Portfolio {
  struct Clause {
    std::string condition;  ///< An expression over the dimensions.
    Config config;

    friend bool operator==(const Clause&, const Clause&) = default;
  };

  /// A size at which the rule was compared with the best configuration that was found there.
  struct Sample {
    Problem size;
    bool held_out = false;              ///< Whether the rule was made without this size.
    std::optional<std::size_t> clause;  ///< The clause that serves it, unless none does.
    double loss = 0;  ///< 0.02 if that clause's configuration takes 2% longer than the best.

    friend bool operator==(const Sample&, const Sample&) = default;
  };

  struct Losses {
    std::size_t sizes = 0;
    std::size_t unserved = 0;  ///< Those of the sizes that no clause serves. They have no loss.
    double mean = 0, worst = 0;
  };

  SizeRange range;
  /// A size gets the first clause whose condition holds, and whose configuration is legal there.
  std::vector<Clause> rule;
  std::vector<Sample> samples;

  /// Returns the distinct configurations, in the rule's order.
  std::vector<Config> configs() const;
  /// Returns the values of a configuration that tell it from the others, or all if there is no other.
  Config distinctive_part(const Config& config) const;
  /// Returns the indices of the clauses whose conditions hold for a size in the range.
  std::vector<std::size_t> clauses_for(const Problem& size) const;
  Losses losses(bool held_out) const;

  friend bool operator==(const Portfolio&, const Portfolio&) = default;
};

/// The loss of a legal configuration that has no time, as after a timeout.
inline constexpr double total_loss = 100;

/// The condition of a clause that applies to every size.
inline constexpr std::string_view always = "True";

/// Returns the names that a condition can use.
Bindings scope_of(const Problem& size);

/// Returns whether a condition holds for a size. Throws InputError if it is no expression over the
/// dimensions.
bool holds_at(const std::string& condition, const Problem& size);

/// Returns one line per clause, such as "if rows <= 64: THREADS=1024", and one with the values that all
/// share.
std::vector<std::string> rule_lines(const Portfolio& portfolio);

/// Returns a sentence with the mean and the worst loss, on the sizes that were held out and on the others.
std::string losses_text(const Portfolio& portfolio);

}  // namespace warptune
