#include "db/formats/export/selection.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "db/base/letter_case.hpp"
#include "db/formats/export/result_sample.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune {
namespace {

bool has_size(const Problem& problem, const std::string& size) {
  try {
    return parse_problem(size, problem) == problem;
  } catch (const InputError&) {
    return false;  // The size has other dimensions than this kernel.
  }
}

std::set<std::string> gpus_called(std::span<const std::string> wanted, std::span<const SelectedRun> runs) {
  std::set<std::string> found;
  for (const std::string& name : wanted) {
    const std::string lower = lower_case(name);
    const bool is_whole = std::ranges::any_of(
        runs, [&](const SelectedRun& each) { return lower_case(each.run.gpu.name) == lower; });
    for (const SelectedRun& each : runs) {
      const std::string known = lower_case(each.run.gpu.name);
      if (is_whole ? known == lower : known.find(lower) != std::string::npos) found.insert(each.run.gpu.name);
    }
  }
  return found;
}

auto subject_order(const SelectedRun& selected) {
  const Run& run = selected.run;
  return std::tie(run.kernel, run.gpu.name, run.gpu.arch, run.gpu.sm_count, run.problem);
}

auto export_order(const SelectedRun& selected) {
  return std::tuple_cat(subject_order(selected), std::tie(selected.run.started_ms, selected.run.id));
}

}  // namespace

Selection::Selection(std::span<const Store> stores, const RunFilter& filter)
    : stores_(stores), keep_(filter.keep) {
  for (const std::string& size : filter.sizes) parse_problem(size);
  std::set<std::string> ids;
  for (const Store& store : stores) {
    for (Run& run : store.runs()) {
      if (ids.insert(run.id).second) runs_.push_back({std::move(run), &store});
    }
  }
  const std::set<std::string> gpus = gpus_called(filter.gpus, runs_);
  std::erase_if(runs_, [&](const SelectedRun& selected) {
    const Run& run = selected.run;
    const auto fits = [&](const std::string& size) { return has_size(run.problem, size); };
    return (!filter.kernels.empty() && std::ranges::count(filter.kernels, run.kernel) == 0) ||
           (!filter.gpus.empty() && !gpus.contains(run.gpu.name)) ||
           (!filter.sizes.empty() && std::ranges::none_of(filter.sizes, fits));
  });
  std::sort(runs_.begin(), runs_.end(),
            [](const SelectedRun& a, const SelectedRun& b) { return export_order(a) < export_order(b); });
  if (!keep_) return;
  for (const auto& [run, store] : runs_) {
    const auto [entry, is_new] = winners_.try_emplace({store, run.kernel});
    if (!is_new) continue;
    for (CurrentWinner& standing : store->current_winners(run.kernel))
      entry->second.insert(std::move(standing.finalists.front().config));
  }
}

std::vector<StoredSpec> Selection::specs() const {
  std::vector<StoredSpec> specs;
  std::set<std::pair<std::string, std::string>> codes;
  for (const SelectedRun& selected : runs_) codes.emplace(selected.run.kernel, selected.run.fingerprint);
  for (const auto& [kernel, fingerprint] : codes) {
    std::optional<StoredSpec> spec;
    for (const Store& store : stores_) {
      if (!spec) spec = store.spec(kernel, fingerprint);
    }
    if (spec) specs.push_back(std::move(*spec));
  }
  return specs;
}

std::vector<Config> Selection::configs_to_keep(const SelectedRun& selected) const {
  std::vector<Config> configs;
  // The finalists of other runs too: if one failed in this run, only that row keeps it from winning again.
  for (const SelectedRun& other :
       std::ranges::equal_range(runs_, subject_order(selected), {}, subject_order)) {
    for (Finalist& finalist : other.store->finalists(other.run.id))
      configs.push_back(std::move(finalist.config));
  }
  // Winners at other sizes, in case they fail at this one, and on other GPUs, to compare with.
  const std::set<Config>& winners = winners_.at({selected.store, selected.run.kernel});
  configs.insert(configs.end(), winners.begin(), winners.end());
  if (const auto stored = selected.store->spec_rules(selected.run.kernel, selected.run.fingerprint)) {
    const Spec spec = from_stored(*stored);
    configs.push_back(default_config(spec));
    for (const Variant& variant : spec.variants) configs.push_back(variant.config);
  }
  return configs;
}

RunRecord Selection::load(const SelectedRun& selected) const {
  RunRecord record{.run = selected.run, .finalists = selected.store->finalists(selected.run.id)};
  selected.store->for_each_result(selected.run.id,
                                  [&](const Result& result) { record.results.push_back(result); });
  if (!keep_) return record;
  const std::int64_t before = std::ssize(record.results);
  record.results = sample_results(record.results, configs_to_keep(selected), *keep_);
  record.run.dropped += before - std::ssize(record.results);
  return record;
}

}  // namespace warptune
