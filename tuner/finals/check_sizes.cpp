#include "tuner/finals/check_sizes.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "db/spec/legality.hpp"

namespace warptune {

namespace {

using SizeTest = std::function<bool(const Problem&)>;

constexpr std::int64_t max_tiny_dimension = 16;

/// Returns smaller values for a dimension, the most awkward first. A constraint that `size` meets can only
/// ask for a multiple of one of its divisors, so each divisor gives two odd multiples: one near a fifth of
/// `size`, which is quick to check, and the largest, for a constraint that sets a minimum. `offset` is added
/// to the first, so that dimensions of equal size become unequal.
std::vector<std::int64_t> awkward_values(std::int64_t size, std::int64_t offset) {
  constexpr std::int64_t max_trial_divisor = 4096;
  std::set<std::int64_t> divisors;
  for (std::int64_t divisor = 1; divisor <= std::min(size, max_trial_divisor); ++divisor) {
    if (size % divisor == 0) divisors.insert({divisor, size / divisor});
  }
  for (std::int64_t power = 1; size % power == 0 && power <= size / 2; power *= 2) divisors.insert(power);

  const std::int64_t target = std::max(size / 5, std::min<std::int64_t>(size, 100) * 3 / 4);
  std::vector<std::int64_t> values;
  for (const std::int64_t divisor : divisors) {
    for (const std::int64_t factor : {(target / divisor | 1) + offset, (size / divisor - 2) | 1}) {
      if (factor > 0 && factor < size / divisor) values.push_back(factor * divisor);
    }
  }
  return values;
}

/// Makes each dimension that `wanted` selects as awkward as `usable` allows, one after the other.
Problem made_awkward(Problem problem, bool (*wanted)(std::int64_t), const SizeTest& usable) {
  const auto original = problem.dimensions;
  const auto change = [&](std::size_t index, bool with_equals) {
    const std::int64_t size = original[index].second;
    if (!wanted(size) || problem.dimensions[index].second != size) return;
    for (const std::int64_t value : awkward_values(size, 2 * static_cast<std::int64_t>(index))) {
      Problem changed = problem;
      for (std::size_t i = 0; i < original.size(); ++i) {
        std::int64_t& other = changed.dimensions[i].second;
        if (i == index || (with_equals && other == size)) other = value;
      }
      if (!usable(changed)) continue;
      problem = changed;
      return;
    }
  };
  // A dimension may only become free once a later one has shrunk, or may have to stay equal to another.
  for (const bool with_equals : {false, false, true}) {
    for (std::size_t index = 0; index < original.size(); ++index) change(index, with_equals);
  }
  return problem;
}

bool uses_data_files(const Spec& spec) {
  return std::ranges::any_of(spec.arguments, [](const Argument& argument) {
    return argument.fill.kind == Fill::Kind::File || !argument.expected.empty();
  });
}

/// Returns a test of whether both the configuration and the reference can run at a size.
SizeTest usable_for(const Spec& spec, const Gpu& gpu, const Config& config) {
  return [&spec, &gpu, &config](const Problem& size) {
    return is_legal(spec, gpu, size, config) && (spec.reference.kind != Reference::Kind::Default ||
                                                 is_legal(spec, gpu, size, default_config(spec)));
  };
}

}  // namespace

std::vector<Problem> check_sizes(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                 const Config& config) {
  const SizeTest usable = usable_for(spec, gpu, config);
  std::vector<Problem> sizes;
  for (Problem other : spec.check_sizes.value_or(std::vector<Problem>{})) {
    other.labels = problem.labels;
    if (usable(other)) sizes.push_back(other);
  }
  if (!spec.check_sizes && !uses_data_files(spec))
    sizes.push_back(
        made_awkward(problem, [](std::int64_t size) { return size > max_tiny_dimension; }, usable));
  std::erase(sizes, problem);
  return sizes;
}

std::optional<Problem> tentative_check_size(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                            const Config& config) {
  if (spec.check_sizes || uses_data_files(spec)) return std::nullopt;
  const std::vector<Problem> others = check_sizes(spec, gpu, problem, config);
  const Problem& start = others.empty() ? problem : others.front();
  const SizeTest usable = usable_for(spec, gpu, config);
  const auto is_tiny_and_even = [](std::int64_t size) { return size <= max_tiny_dimension && size % 2 == 0; };
  const Problem changed = made_awkward(start, is_tiny_and_even, usable);
  return changed != start ? std::optional(changed) : std::nullopt;
}

}  // namespace warptune
