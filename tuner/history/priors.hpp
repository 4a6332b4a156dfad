#pragma once

#include <map>

#include "db/store/store.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

/// Returns whether the times of two runs are comparable, which needs the same GPU, code, problem, cache mode
/// and origin.
bool same_setting(const Run& a, const Run& b);

/// Collects the stored runs that may guide a new one. The new run and the stores must outlive it.
class PriorSources {
 public:
  explicit PriorSources(const Run& run) : run_(run) {}

  /// Runs must be added oldest first.
  void add(const Store& store, const Run& earlier);

  /// Returns a prior for each of the few most relevant settings (see same_setting), in terms of the
  /// parameters that the spec has now. No run may be added afterwards.
  std::vector<Prior> read(const Spec& spec);

 private:
  struct Source {
    const Store* store;
    std::vector<Run> runs;  ///< Runs with the same setting.
    double relevance;
  };

  const Run& run_;
  std::vector<Source> sources_;
  std::multimap<Problem, std::size_t> sources_by_size_;  ///< Indices into `sources_`.
};

/// Returns the first prior's fastest configuration, among those that are in the space.
std::optional<Config> best_of_priors(std::span<const Prior> priors, const Space& space);

}  // namespace warptune
