#include "db/model/portfolio.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/expr/expression.hpp"

namespace warptune {

std::vector<Config> Portfolio::configs() const {
  std::vector<Config> distinct;
  for (const Clause& clause : rule) {
    if (std::ranges::count(distinct, clause.config) == 0) distinct.push_back(clause.config);
  }
  return distinct;
}

Config Portfolio::distinctive_part(const Config& config) const {
  Config part;
  for (const Bindings::Entry& entry : config) {
    if (!std::ranges::all_of(rule, [&](const Clause& clause) { return clause.config.includes({entry}); }))
      part.set(entry.first, entry.second);
  }
  return part.empty() ? config : part;
}

std::vector<std::size_t> Portfolio::clauses_for(const Problem& size) const {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < rule.size(); ++i) {
    if (holds_at(rule[i].condition, size)) indices.push_back(i);
  }
  return indices;
}

Portfolio::Losses Portfolio::losses(bool held_out) const {
  Losses found;
  for (const Sample& sample : samples) {
    if (sample.held_out != held_out) continue;
    ++found.sizes;
    found.unserved += sample.clause ? 0 : 1;
    found.mean += sample.loss;
    found.worst = std::max(found.worst, sample.loss);
  }
  if (found.sizes > found.unserved) found.mean /= static_cast<double>(found.sizes - found.unserved);
  return found;
}

Bindings scope_of(const Problem& size) {
  Bindings scope;
  for (const auto& [name, value] : size.dimensions) scope.set(name, value);
  return scope;
}

bool holds_at(const std::string& condition, const Problem& size) {
  return Expression(condition).holds(scope_of(size));
}

std::vector<std::string> rule_lines(const Portfolio& portfolio) {
  std::vector<std::string> lines;
  const std::string* previous = nullptr;
  Config shared;
  for (const auto& [condition, config] : portfolio.rule) {
    const Config part = portfolio.distinctive_part(config);
    std::string start = fmt::format("{}if {}", previous != nullptr ? "else " : "", condition);
    if (condition == always) start = previous != nullptr ? "else" : "always";
    if (previous != nullptr && *previous == condition) start = "  or where that is not legal";
    lines.push_back(fmt::format("{}: {}", start, config.empty() ? "the only candidate" : to_text(part)));
    previous = &condition;
    for (const auto& [name, value] : config) {
      if (part.find(name) == nullptr) shared.set(name, value);
    }
  }
  if (!shared.empty()) lines.push_back("in every case: " + to_text(shared));
  return lines;
}

std::string losses_text(const Portfolio& portfolio) {
  const auto part = [&](bool held_out, const char* which) {
    const auto [sizes, unserved, mean, worst] = portfolio.losses(held_out);
    if (sizes == 0) return std::string("No size was held out to check the rule.");
    std::string text = fmt::format("At {} size{} {}, the rule loses {:.1f}% in the mean and {:.1f}% at worst",
                                   sizes, sizes == 1 ? "" : "s", which, 100 * mean, 100 * worst);
    if (unserved > 0) text += fmt::format(", and has no legal configuration for {}", unserved);
    return text + ".";
  };
  return part(false, "that it was made from") + " " + part(true, "held out");
}

}  // namespace warptune
