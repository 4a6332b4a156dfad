#include "tuner/finals/check_sizes.hpp"

#include <algorithm>

#include "db/spec/legality.hpp"

namespace warptune {

namespace {

/// Changes each dimension to a different odd multiple of `granule`. A tiny dimension stays, because it
/// usually describes the structure of the data, such as three colour channels.
Problem awkward(Problem problem, std::int64_t granule) {
  constexpr std::int64_t tiny = 16;
  std::int64_t offset = 0;
  for (auto& [name, size] : problem.dimensions) {
    const std::int64_t target = std::max(size / 5, std::min<std::int64_t>(size, 100) * 3 / 4);
    const std::int64_t changed = ((target / granule | 1) + offset) * granule;
    if (size > tiny && changed < size) size = changed;
    offset += 2;
  }
  return problem;
}

bool uses_data_files(const Spec& spec) {
  return std::any_of(spec.arguments.begin(), spec.arguments.end(), [](const Argument& argument) {
    return argument.fill.kind == Fill::Kind::File || !argument.expected.empty();
  });
}

}  // namespace

std::vector<Problem> check_sizes(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                 const Config& config) {
  const auto usable = [&](const Problem& other) {
    return other != problem && is_legal(spec, gpu, other, config) &&
           (spec.reference.kind != Reference::Kind::Default ||
            is_legal(spec, gpu, other, default_config(spec)));
  };
  std::vector<Problem> sizes;
  if (spec.check_sizes) {
    for (Problem other : *spec.check_sizes) {
      other.labels = problem.labels;
      if (usable(other)) sizes.push_back(other);
    }
    return sizes;
  }
  if (uses_data_files(spec)) return {};
  for (std::int64_t granule = 1; granule <= std::int64_t{1} << 20; granule *= 2) {
    if (usable(awkward(problem, granule))) return {awkward(problem, granule)};
  }
  return {};
}

}  // namespace warptune
