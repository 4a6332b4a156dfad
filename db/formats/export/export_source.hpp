#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "db/model/run_filter.hpp"
#include "db/spec/spec.hpp"
#include "db/store/store.hpp"

namespace warptune {

/// A run, and the database that holds it.
struct SelectedRun {
  Run run;
  const Store* store = nullptr;
};

/// The runs to export. The stores must outlive it.
class ExportSource {
 public:
  /// A run that several stores hold comes from the first. Throws InputError for a malformed size, and
  /// StoreError if a measured run has lost its spec.
  ExportSource(std::span<const Store> stores, RunFilter filter, std::optional<std::size_t> keep = {});

  std::span<const Store> stores() const { return stores_; }

  /// Returns the runs sorted by key and age, so the order does not depend on how they were stored.
  const std::vector<SelectedRun>& runs() const { return runs_; }

  /// Returns the distinct specs of those runs.
  std::vector<StoredSpec> specs() const;

  /// Returns the run's spec without its sources, or null if it has none.
  const Spec* rules_of(const SelectedRun& selected) const;

  RunRecord load(const SelectedRun& selected) const;

 private:
  using Version = std::pair<std::string, std::string>;  ///< A kernel and a fingerprint.

  void find_specs();
  void find_configs_to_keep();

  std::span<const Store> stores_;
  std::vector<SelectedRun> runs_;
  std::optional<std::size_t> keep_;
  /// The first store that has the spec of each version.
  std::map<Version, const Store*> spec_stores_;
  /// The specs that rules_of has parsed, by the store that was asked for them.
  mutable std::map<std::pair<const Store*, Version>, std::optional<Spec>> parsed_rules_;

  // These two are filled only if `keep_` is set.
  std::map<TuningKey, std::set<Config>> finalists_;
  std::map<std::pair<const Store*, std::string>, std::set<Config>> winners_;  ///< By store and kernel.
};

}  // namespace warptune
