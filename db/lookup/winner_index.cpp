#include "db/lookup/winner_index.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "db/model/gpu_names.hpp"

namespace warptune {
namespace {

void add_once(std::vector<Gpu>& gpus, const Gpu& gpu) {
  if (std::ranges::find(gpus, gpu) == gpus.end()) gpus.push_back(gpu);
}

/// Returns whether that took a new group.
bool add_to_group(IndexedRun& added, std::vector<SizeGroup>& groups) {
  const Run& run = added.row.run;
  const bool emulated = run.origin == Origin::Emulated;
  auto group = std::find_if(groups.rbegin(), groups.rend(), [&](const SizeGroup& each) {
    return each.gpu == run.gpu && each.emulated == emulated && same_shape(each.first_problem, run.problem);
  });
  const bool is_new = group == groups.rend();
  if (is_new) {
    const int arch = run.gpu.arch != 0 ? run.gpu.arch : arch_from_name(run.gpu.name);
    groups.push_back({run.gpu, folded_gpu_name(run.gpu.name), arch, emulated, run.problem});
    group = groups.rbegin();
  }
  group->runs.push_back(&added);
  append_coordinates(run.problem, group->coordinates);
  return is_new;
}

Store::WinnerRow row_of(const CurrentWinner& winner) {
  const Finalist& best = winner.finalists.front();
  return {winner.run,          to_json(best.config), best.timing,       best.energy_j,
          best.kernel_time_us, best.max_error,       best.checked_sizes};
}

bool may_have_replaced_winners(const IndexedKernel& kernel, const std::string& fingerprint,
                               std::size_t layer) {
  const std::set<std::string_view>& winning = kernel.winning_versions.at(layer);
  return winning.size() > winning.count(fingerprint) &&
         std::ranges::any_of(kernel.specs, [&](const IndexedSpec& spec) {
           return spec.layer == layer && spec.rules.fingerprint == fingerprint;
         });
}

}  // namespace

void append_coordinates(const Problem& problem, std::vector<float>& coordinates) {
  // In doublings of a dimension, for each of the two low bits.
  constexpr float alignment_weight = 0.35F;
  for (const auto& [name, size] : problem.dimensions) {
    const int zero_bits = std::min(std::countr_zero(static_cast<std::uint64_t>(size)), 2);
    coordinates.push_back(std::log2(static_cast<float>(size)));
    coordinates.push_back(alignment_weight * static_cast<float>(zero_bits));
  }
}

WinnerIndex::WinnerIndex(std::span<const Store> stores) : snapshot_(stores) {
  for (std::size_t layer = 0; layer < stores.size(); ++layer) {
    const Store& store = stores[layer];
    store.for_each_winner([&](Store::WinnerRow&& row) { add(std::move(row), layer); });
    for (Run& run : store.failing_runs()) add({std::move(run)}, layer);
    for (const Run& run : store.portfolio_runs()) kernels_[run.kernel].portfolios.push_back({{run}, layer});
    for (const std::string& kernel : store.kernel_names()) kernels_.try_emplace(kernel);
    for (const auto& [kernel, fingerprint] : store.spec_keys()) {
      if (std::optional<StoredSpec> rules = store.spec_rules(kernel, fingerprint))
        kernels_[kernel].specs.push_back({std::move(*rules), layer});
    }
  }
}

void WinnerIndex::add(Store::WinnerRow&& row, std::size_t layer) {
  if (row.run.origin == Origin::Replayed) return;
  IndexedRun& added = runs_.emplace_back(std::move(row), layer);
  const Run& run = added.row.run;
  IndexedKernel& kernel = kernels_[run.kernel];

  if (add_to_group(added, kernel.groups)) add_once(gpus_, run.gpu);
  if (!added.has_winner()) return;

  if (!run.fingerprint.empty()) kernel.winning_versions[layer].insert(run.fingerprint);
  add_once(kernel.gpus, run.gpu);
  if (run.origin != Origin::Imported) kernel.measured = &added;
  const auto age = [](const Run& each) { return std::tie(each.started_ms, each.id); };
  const IndexedRun* latest = kernel.latest;
  if (!run.fingerprint.empty() &&
      (latest == nullptr || (latest->layer == layer && age(latest->row.run) < age(run)))) {
    kernel.latest = &added;
  }
}

const IndexedKernel* WinnerIndex::find(std::string_view kernel) const {
  const auto found = kernels_.find(kernel);
  return found != kernels_.end() ? &found->second : nullptr;
}

std::vector<std::string> WinnerIndex::kernel_names() const {
  std::vector<std::string> names;
  names.reserve(kernels_.size());
  for (const auto& [name, kernel] : kernels_) names.push_back(name);
  return names;
}

std::span<const SizeGroup> WinnerIndex::replaced_winners(const std::string& kernel,
                                                         const std::string& fingerprint) const {
  const IndexedKernel* indexed = find(kernel);
  if (indexed == nullptr) return {};
  if (const auto found = replaced_.find({kernel, fingerprint}); found != replaced_.end())
    return found->second->groups;

  std::unique_ptr<ReplacedWinners> replaced;
  const auto read_replaced = [&](const Store& store) { return store.replaced_winners(kernel, fingerprint); };
  for (const auto& [layer, versions] : indexed->winning_versions) {
    if (!may_have_replaced_winners(*indexed, fingerprint, layer)) continue;
    if (!replaced) replaced = std::make_unique<ReplacedWinners>();
    for (const CurrentWinner& winner : snapshot_.read(layer, read_replaced)) {
      if (winner.run.origin != Origin::Replayed)
        add_to_group(replaced->runs.emplace_back(row_of(winner), layer), replaced->groups);
    }
  }
  if (!replaced) return {};
  return replaced_.emplace(std::pair(kernel, fingerprint), std::move(replaced)).first->second->groups;
}

const ConfigSet& WinnerIndex::failures(IndexedRun& run) const {
  if (!run.failures)
    run.failures =
        snapshot_.read(run.layer, [&](const Store& store) { return store.failures(run.row.run.id); });
  return *run.failures;
}

ConfigSet WinnerIndex::failures_above(const Run& run, std::size_t layer) const {
  ConfigSet configs;
  const IndexedKernel* kernel = find(run.kernel);
  if (kernel == nullptr) return configs;
  for (const SizeGroup& group : kernel->groups) {
    if (group.gpu != run.gpu) continue;
    // Runs are in the order of their layers.
    for (IndexedRun* observer : group.runs) {
      if (observer->layer >= layer) break;
      const Run& other = observer->row.run;
      if (other.problem != run.problem || other.fingerprint != run.fingerprint) continue;
      configs.add(failures(*observer));
    }
  }
  return configs;
}

}  // namespace warptune
