#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "db/model/run_filter.hpp"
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
  /// A run that several stores hold comes from the first. Throws InputError for a malformed size.
  ExportSource(std::span<const Store> stores, RunFilter filter, std::optional<std::size_t> keep = {});

  std::span<const Store> stores() const { return stores_; }

  /// Returns the runs sorted by key and age, so the order does not depend on how they were stored.
  const std::vector<SelectedRun>& runs() const { return runs_; }

  /// Returns the distinct specs of those runs.
  std::vector<StoredSpec> specs() const;

  RunRecord load(const SelectedRun& selected) const;

 private:
  std::vector<Config> configs_to_keep(const SelectedRun& selected) const;

  std::span<const Store> stores_;
  std::vector<SelectedRun> runs_;
  std::optional<std::size_t> keep_;
  /// The distinct current winners of each store and kernel. It is filled only if `keep_` is set.
  std::map<std::pair<const Store*, std::string>, std::set<Config>> winners_;
};

}  // namespace warptune
