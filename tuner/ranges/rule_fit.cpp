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
  bool is_remainder = false;         ///< A remainder is only compared with zero.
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
  if (names.size() == 2) features.push_back({fmt::format("min({})", joined(names))});
  for (const int multiple : {2, 4, 8, 16}) {
    for (const std::string& name : names) features.push_back({fmt::format("{} % {}", name, multiple), true});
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
    add_clauses(all, {});
    return std::move(rule_);
  }

 private:
  using Rows = std::vector<std::size_t>;  ///< Indices of sizes.
  /// The upper bound of each feature that the tests on the way to a node have set.
  using Bounds = std::map<const Feature*, std::int64_t>;

  /// The members that serve some sizes. Each takes the sizes at which the ones before it are not legal.
  struct Leaf {
    std::vector<std::size_t> order;
    double cost = 0;
  };

  struct Split {
    const Feature* feature = nullptr;
    std::int64_t bound = 0;
    Rows up_to_bound, above;
  };

  Leaf leaf_for(Rows rows) const {
    Leaf leaf;
    while (const std::optional<std::size_t> member = least_regretted(rows)) {
      leaf.order.push_back(*member);
      for (const std::size_t row : rows)
        leaf.cost += goal_.cost_of(sizes_[row].by_config[*member].value_or(0));
      std::erase_if(rows, [&](std::size_t row) { return sizes_[row].by_config[*member].has_value(); });
    }
    leaf.cost += static_cast<double>(rows.size()) * goal_.cost_of(total_loss);
    return leaf;
  }

  /// Returns the member that is least behind the best one, in the mean over the rows where it is legal.
  std::optional<std::size_t> least_regretted(const Rows& rows) const {
    std::optional<std::size_t> best;
    std::pair best_key{std::numeric_limits<double>::infinity(), 0};
    for (const std::size_t member : members_) {
      double regret = 0;
      int legal = 0;
      for (const std::size_t row : rows) {
        const std::optional<double> loss = sizes_[row].by_config[member];
        if (!loss) continue;
        regret += goal_.cost_of(*loss) - least_costs_[row];
        ++legal;
      }
      if (legal == 0 || std::pair(regret / legal, -legal) >= best_key) continue;
      best_key = {regret / legal, -legal};
      best = member;
    }
    return best;
  }

  static std::vector<std::int64_t> bounds_to_try(const Feature& feature, const Rows& rows) {
    if (feature.is_remainder) return {0};
    std::set<std::int64_t> values;
    for (const std::size_t row : rows) values.insert(feature.values[row]);
    std::vector<std::int64_t> bounds;
    for (auto value = values.begin(); std::next(value) != values.end(); ++value)
      bounds.push_back(bound_between(*value, *std::next(value)));
    return bounds;
  }

  /// Returns the split that lowers the cost most, unless the gain could be noise.
  std::optional<Split> best_split(const Rows& rows, double cost_without) const {
    const double min_gain = std::max(2 * goal_.mean_loss, 1e-6);
    std::optional<Split> best;
    double cost_to_beat = cost_without - min_gain;
    for (const Feature& feature : features_) {
      for (const std::int64_t bound : bounds_to_try(feature, rows)) {
        Split split{&feature, bound};
        for (const std::size_t row : rows)
          (feature.values[row] <= bound ? split.up_to_bound : split.above).push_back(row);
        const double cost = leaf_for(split.up_to_bound).cost + leaf_for(split.above).cost;
        if (cost >= cost_to_beat) continue;
        cost_to_beat = cost;
        best = std::move(split);
      }
      // A less preferred feature must be clearly better.
      if (best && best->feature == &feature) cost_to_beat -= min_gain / 2;
    }
    return best;
  }

  /// A clause needs no test for the other side of a split, because the clauses before it have taken that
  /// side.
  void add_clauses(const Rows& rows, const Bounds& bounds) {
    const Leaf leaf = leaf_for(rows);
    if (const std::optional<Split> split = best_split(rows, leaf.cost)) {
      Bounds narrower = bounds;
      narrower[split->feature] = split->bound;
      add_clauses(split->up_to_bound, narrower);
      add_clauses(split->above, bounds);
      return;
    }
    std::vector<std::string> tests;
    for (const auto& [feature, bound] : bounds)
      tests.push_back(fmt::format("{} {} {}", feature->text, feature->is_remainder ? "==" : "<=", bound));
    for (const std::size_t member : leaf.order)
      rule_.push_back({tests.empty() ? std::string(always) : joined(tests, " and "), member});
  }

  std::span<const SizeLosses> sizes_;
  std::span<const std::size_t> members_;
  const PortfolioGoal& goal_;
  std::vector<Feature> features_;
  std::vector<double> least_costs_;  ///< Those of each size's best member.
  std::vector<IndexedClause> rule_;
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
