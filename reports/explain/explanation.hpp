#pragma once

// This folder says why one configuration of a Study is faster than another, and what still holds it back.
//
// Figures (figures.hpp) gathers what is stored about a configuration. Each rule of causes.hpp tests those
// figures for one Cause. `explain` compares the causes of several configurations, and space_advice.hpp looks
// at the whole study. Nothing here needs a GPU or has shared state.

#include "db/json/json_text.hpp"
#include "reports/explain/figures.hpp"

namespace warptune::reports {

/// One sentence, and the rule that it follows from.
struct Finding {
  std::string rule;
  std::string subject;  ///< A Figures::name, a parameter, or "" for the whole study.
  std::string text;
};

struct Explanation {
  std::vector<Figures> compared;  ///< The fastest comes first.
  std::vector<Finding> findings;
};

/// Returns the winner, the default and the spec's variants, as far as they have times.
std::vector<Figures> usual_figures(const Study& study);

/// Compares the first of `compared` with the others. There must be at least one.
Explanation explain(const Study& study, std::vector<Figures> compared);

JsonText explanation_json(const Study& study, const Explanation& explanation);

}  // namespace warptune::reports
