#include "tuner/ranges/rule_fit.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "db/base/transformed.hpp"
#include "db/base/words.hpp"
#include "db/expr/expression.hpp"

namespace warptune {
namespace {

/// An integer that follows from a size, and that a condition compares with a bound.
struct Feature {
  std::string text;
  std::string remainder_of;  ///< The dimension, if this is a remainder. It is only compared with zero.
  std::vector<std::int64_t> values;  ///< One per size.
};

/// Returns the features in the order of preference, since simple conditions carry over best to other sizes.
std::vector<Feature> features_of(const SizeRange& range, std::span<const SizeLosses> sizes) {
  std::vector<std::string> names;
  double largest_product = 1;
  for (const std::size_t i : range.varying_dimensions()) {
    const auto& [name, last] = range.high.dimensions[i];
    names.push_back(name);
    largest_product *= static_cast<double>(last);
  }
  std::vector<Feature> features = transformed(names, [](const std::string& name) { return Feature{name}; });
  if (names.size() > 1 && largest_product < 0x1p62) features.push_back({joined(names, " * ")});
  for (std::size_t i = 0; names.size() > 2 && largest_product < 0x1p62 && i < names.size(); ++i) {
    for (std::size_t j = i + 1; j < names.size(); ++j) features.push_back({names[i] + " * " + names[j]});
  }
  if (names.size() == 2) features.push_back({fmt::format("min({})", joined(names))});
  for (const int multiple : {2, 4, 8, 16}) {
    for (const std::string& name : names) features.push_back({fmt::format("{} % {}", name, multiple), name});
  }
  for (const std::string& name : names) {
    for (const std::string& other : names) {
      if (other != name) features.push_back({fmt::format("{} // {}", name, other)});
    }
  }
  for (Feature& feature : features) {
    const Expression expression(feature.text);
    for (const SizeLosses& each : sizes) feature.values.push_back(expression.integer(scope_of(each.size)));
  }
  return features;
}

/// Returns a round number that is at least `low` and below `high`, and about halfway on a logarithmic scale.
std::int64_t bound_between(std::int64_t low, std::int64_t high) {
  const double from = std::log2(std::max(static_cast<double>(low), 0.5)), to = std::log2(high);
  const double middle = (from + to) / 2;
  for (auto zero_bits = static_cast<int>(middle); zero_bits >= 0; --zero_bits) {
    const double step = std::exp2(zero_bits);
    const double bound = std::round(std::exp2(middle) / step) * step;
    if (std::abs(std::log2(bound) - middle) <= (to - from) / 4 && bound < static_cast<double>(high))
      return std::max(static_cast<std::int64_t>(bound), low);
  }
  return low;
}

/// Grows a tree of tests until each leaf has the best member for its sizes, and then cuts off the tests that
/// gain too little. A test is chosen for how well it explains the losses of all members, and not for what it
/// gains at once. So the sizes at which a member is very slow are split off first, and later tests cannot
/// give them to it.
class RuleFitter {
 public:
  RuleFitter(const SizeRange& range, std::span<const SizeLosses> sizes, std::span<const std::size_t> members,
             const PortfolioGoal& goal)
      : sizes_(sizes), members_(members), goal_(goal), features_(features_of(range, sizes)) {
    least_costs_ =
        transformed(sizes, [&](const SizeLosses& size) { return goal.cost_of(least_loss(size, members)); });
  }

  std::vector<IndexedClause> run() && {
    Rows all(sizes_.size());
    std::iota(all.begin(), all.end(), 0);
    return transformed(rule_for(all, {}).clauses,
                       [](const Clause& each) { return IndexedClause{each.condition(), each.member}; });
  }

 private:
  using Rows = std::vector<std::size_t>;  ///< Indices of sizes.
  /// The upper bound of each feature that the tests on the way to a node have set.
  using Bounds = std::map<const Feature*, std::int64_t>;

  struct Clause {
    Bounds bounds;
    std::size_t member = 0;

    /// Returns whether `earlier`, which comes just before it, can be left out without changing any answer.
    bool replaces(const Clause& earlier) const {
      return member == earlier.member && std::ranges::all_of(bounds, [&](const auto& own) {
               const auto other = earlier.bounds.find(own.first);
               return other != earlier.bounds.end() && other->second <= own.second;
             });
    }

    std::string condition() const {
      std::vector<std::string> tests;
      for (auto test = bounds.begin(); test != bounds.end(); ++test) {
        const Feature& feature = *test->first;
        const auto implies_it = [&](const auto& later) {
          return later.first->remainder_of == feature.remainder_of;
        };
        if (feature.remainder_of.empty()) {
          tests.push_back(fmt::format("{} <= {}", feature.text, test->second));
        } else if (std::none_of(std::next(test), bounds.end(), implies_it)) {
          tests.push_back(feature.text + " == 0");
        }
      }
      return tests.empty() ? std::string(always) : joined(tests, " and ");
    }
  };

  struct Rule {
    std::vector<Clause> clauses;
    double regret = 0;  ///< How much more it costs than the best members would.
  };

  struct Split {
    const Feature* feature = nullptr;
    std::int64_t bound = 0;
    Rows up_to_bound, above;
  };

  /// Returns a rule without a further test. Each member takes the sizes at which those before it are not
  /// legal.
  Rule leaf_for(Rows rows, const Bounds& bounds) const {
    Rule leaf;
    while (const std::optional<std::size_t> member = least_regretted(rows)) {
      leaf.clauses.push_back({bounds, *member});
      for (const std::size_t row : rows) leaf.regret += regret(row, *member).value_or(0);
      std::erase_if(rows, [&](std::size_t row) { return regret(row, *member).has_value(); });
    }
    return leaf;
  }

  /// Returns how much more a member costs at a size than the best one, or nothing if it is not legal there.
  std::optional<double> regret(std::size_t row, std::size_t member) const {
    const std::optional<double> loss = sizes_[row].by_config[member];
    return loss ? std::optional(goal_.cost_of(*loss) - least_costs_[row]) : std::nullopt;
  }

  /// Returns the member that is least behind the best one, in the mean over the rows where it is legal.
  std::optional<std::size_t> least_regretted(const Rows& rows) const {
    std::optional<std::size_t> best;
    std::pair best_key{std::numeric_limits<double>::infinity(), 0};
    for (const std::size_t member : members_) {
      double sum = 0;
      int legal = 0;
      for (const std::size_t row : rows) {
        const std::optional<double> own = regret(row, member);
        sum += own.value_or(0);
        legal += own ? 1 : 0;
      }
      if (legal == 0 || std::pair(sum / legal, -legal) >= best_key) continue;
      best_key = {sum / legal, -legal};
      best = member;
    }
    return best;
  }

  static std::vector<std::int64_t> bounds_to_try(const Feature& feature, const Rows& rows) {
    if (!feature.remainder_of.empty()) return {0};
    std::set<std::int64_t> values;
    for (const std::size_t row : rows) values.insert(feature.values[row]);
    std::vector<std::int64_t> bounds;
    for (auto value = values.begin(); std::next(value) != values.end(); ++value)
      bounds.push_back(bound_between(*value, *std::next(value)));
    return bounds;
  }

  /// Returns the sum of the squared differences between each member's losses and their mean.
  double spread(const Rows& rows) const {
    constexpr double largest_loss = 0.5;  // It does not matter how much worse a member is than this.
    double total = 0;
    for (const std::size_t member : members_) {
      double count = 0, sum = 0;
      for (const std::size_t row : rows) {
        const std::optional<double> loss = sizes_[row].by_config[member];
        if (!loss) continue;
        const double capped = std::min(*loss, largest_loss);
        count += 1, sum += capped, total += capped * capped;
      }
      if (count > 0) total -= sum * sum / count;
    }
    return total;
  }

  /// Returns the split that lowers the spread most.
  std::optional<Split> best_split(const Rows& rows) const {
    constexpr double preference = 1.03;
    const double whole = spread(rows);
    std::optional<Split> best;
    double gain_to_beat = 1e-12;
    for (const Feature& feature : features_) {
      for (const std::int64_t bound : bounds_to_try(feature, rows)) {
        Split split{&feature, bound};
        for (const std::size_t row : rows)
          (feature.values[row] <= bound ? split.up_to_bound : split.above).push_back(row);
        const double gain = whole - spread(split.up_to_bound) - spread(split.above);
        if (gain <= gain_to_beat) continue;
        gain_to_beat = gain;
        best = std::move(split);
      }
      // A less preferred feature must be clearly better.
      if (best && best->feature == &feature) gain_to_beat *= preference;
    }
    return best;
  }

  /// A clause needs no test for the other side of a split, because the clauses before it have taken that
  /// side.
  Rule rule_for(const Rows& rows, const Bounds& bounds) const {
    // A clause must lower the mean loss by a tenth of what the goal allows, or its gain could be noise.
    const double price = std::max(goal_.mean_loss * static_cast<double>(sizes_.size()) / 10, 1e-6);
    Rule leaf = leaf_for(rows, bounds);
    const std::optional<Split> split = leaf.regret > price ? best_split(rows) : std::nullopt;
    if (!split) return leaf;
    Bounds narrower = bounds;
    narrower[split->feature] = split->bound;
    Rule rule = rule_for(split->up_to_bound, narrower), rest = rule_for(split->above, bounds);
    for (Clause& clause : rest.clauses) {
      while (!rule.clauses.empty() && clause.replaces(rule.clauses.back())) rule.clauses.pop_back();
      rule.clauses.push_back(std::move(clause));
    }
    rule.regret += rest.regret;
    const auto total = [&](const Rule& each) {
      return each.regret + price * static_cast<double>(each.clauses.size());
    };
    return total(rule) < total(leaf) ? rule : leaf;
  }

  std::span<const SizeLosses> sizes_;
  std::span<const std::size_t> members_;
  const PortfolioGoal& goal_;
  std::vector<Feature> features_;
  std::vector<double> least_costs_;  ///< Those of each size's best member.
};

}  // namespace

double least_loss(const SizeLosses& size, std::span<const std::size_t> members) {
  double least = total_loss;
  for (const std::size_t member : members)
    least = std::min(least, size.by_config[member].value_or(total_loss));
  return least;
}

std::vector<IndexedClause> fit_rule(const SizeRange& range, std::span<const SizeLosses> sizes,
                                    std::span<const std::size_t> members, const PortfolioGoal& goal) {
  return RuleFitter(range, sizes, members, goal).run();
}

}  // namespace warptune
