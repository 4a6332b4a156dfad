#pragma once

#include "db/store/store.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

/// Whether the times of two runs are comparable: the same GPU, code, problem, cache mode and origin.
bool same_setting(const Run& a, const Run& b);

/// Stored runs that may guide a new one. The run and the stores outlive it.
class PriorSources {
 public:
  explicit PriorSources(const Run& run) : run_(run) {}

  /// Oldest first.
  void add(const Store& store, const Run& earlier);

  /// One for each of the few most relevant settings, with the parameters that the spec has today.
  std::vector<Prior> read(const Spec& spec);

 private:
  struct Source {
    const Store* store;
    std::vector<Run> runs;  ///< Of one setting.
    double relevance;
  };

  const Run& run_;
  std::vector<Source> sources_;
};

}  // namespace warptune
