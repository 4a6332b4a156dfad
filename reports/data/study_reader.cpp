#include "reports/data/study_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/model/winner_rule.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune::reports {
namespace {

void note_progress(Study& study, const Result& result, double run_start_s) {
  ++study.end.tried;
  study.end.at_s = std::max(study.end.at_s, run_start_s + result.at_s);
  if (!result.timed()) return;
  if (study.improvements.empty() || result.timing.median_us < study.end.time_us) {
    study.end.time_us = result.timing.median_us;
    study.improvements.push_back(study.end);
  }
}

// Finals take many more samples than the search, so their times replace its times.
void apply_finals(Study& study) {
  CandidateTable& table = study.candidates;
  for (const Finalist& finalist : study.finalists) {
    std::optional<std::size_t> row = table.find(finalist.config);
    const bool is_winner = &finalist == study.finalists.data();
    if (!row || (is_winner && table[*row].status != Status::Ok)) row = table.put({.config = finalist.config});
    table.set_finals(*row, finalist);
    if (is_winner) study.best = row;
    if (finalist.is_default) study.default_row = row;
  }
}

}  // namespace

StudyReader::StudyReader(const DatabasePaths& paths)
    : stores_(open_for_reading(paths)), shipped_(paths.shipped), current_(stores_) {
  for (const LayeredWinner& winner : current_.all()) {
    if (winner.run.ceiling) ceilings_.push_back({winner.run, winner.finalists});
    winners_[{winner.layer, winner.run.id}] = winner.finalists;
  }
  std::vector<std::size_t> store_of_run;
  for (std::size_t store = 0; store < stores_.size(); ++store) {
    for (Run& run : stores_[store].runs()) runs_.push_back(std::move(run));
    store_of_run.resize(runs_.size(), store);
    for (const Run& run : stores_[store].portfolio_runs()) current_portfolios_.insert(run.id);
  }
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    const Run& run = runs_[i];
    std::vector<StudyRuns>& groups = groups_[study_key(run)];
    if (groups.empty() || groups.back().store != store_of_run[i]) groups.push_back({store_of_run[i]});
    groups.back().runs.push_back(&run);

    std::vector<Gpu>& same_name = gpus_by_name_[run.gpu.name];
    if (std::find(same_name.begin(), same_name.end(), run.gpu) == same_name.end())
      same_name.push_back(run.gpu);
  }
}

std::vector<Study> StudyReader::studies(const RunFilter& wanted) {
  const RunFilter filter = wanted.fitted_to(runs_);
  const auto precedence = [&](const StudyRuns& group) {
    const Run& run = group.winner.run;
    return std::pair(group.winner.finalists.empty(),
                     winner_precedence(run, {group.store, !current_.stale_reason(run).empty()}));
  };
  std::vector<Study> studies;
  for (const auto& [key, groups] : groups_) {
    std::optional<StudyRuns> chosen;
    for (StudyRuns group : groups) {
      std::erase_if(group.runs, [&](const Run* run) { return !filter.includes(*run); });
      if (group.runs.empty()) continue;
      find_winner(group, filter);
      if (!chosen || precedence(group) < precedence(*chosen)) chosen = std::move(group);
    }
    if (!chosen) continue;
    const Run& run = chosen->winner.run;
    const bool is_shipped_sample = run.sampled && stores_[chosen->store].path() == shipped_;
    const bool has_rule = std::ranges::any_of(
        chosen->runs, [&](const Run* each) { return current_portfolios_.contains(each->id); });
    if (!is_shipped_sample || has_rule || !filter.sizes.empty() || !filter.runs.empty())
      studies.push_back(read(*chosen));
  }
  return studies;
}

std::vector<Study> StudyReader::previous_studies(std::span<const Study> current) {
  std::vector<Study> studies;
  for (const Study& study : current) {
    const auto is_earlier = [&now = study.run](const Run& run) {
      return run.origin == now.origin && std::tie(run.started_ms, run.id) < std::tie(now.started_ms, now.id);
    };
    for (StudyRuns group : groups_.at(study_key(study.run))) {
      if (std::ranges::count(group.runs, study.run.id, &Run::id) == 0) continue;
      std::erase_if(group.runs, [&](const Run* run) { return !is_earlier(*run); });
      const auto winner =
          group.runs.empty() ? std::nullopt : stores_[group.store].winner_among(study.run, is_earlier);
      if (winner) studies.push_back(read({group.store, group.runs, *winner}));
      break;
    }
  }
  return studies;
}

void StudyReader::find_winner(StudyRuns& group, const RunFilter& filter) const {
  const Run* shown = group.runs.front();
  for (const Run* run : group.runs) {
    if (const auto stored = winners_.find({group.store, run->id}); stored != winners_.end()) {
      group.winner = {*run, stored->second};
      return;
    }
    if (winner_precedence(*run, {}) <= winner_precedence(*shown, {})) shown = run;
  }
  group.winner = {*shown};
  // Only a filter on run ids can leave out the stored winner's run and keep other runs of its key.
  if (filter.runs.empty()) return;
  const auto include = [&](const Run& run) { return filter.includes(run); };
  group.winner = stores_[group.store].winner_among(*shown, include).value_or(group.winner);
}

Study StudyReader::read(const StudyRuns& group) {
  Study study{.run = group.winner.run,
              .spec = spec_of(group.store, group.winner.run),
              .finalists = group.winner.finalists};
  CandidateTable& table = study.candidates;
  if (study.spec) {
    for (const Parameter& parameter : study.spec->parameters) table.column(parameter.name);
  }
  read_candidates(group, study);
  apply_finals(study);
  if (study.spec) {
    table.mark_inactive(*study.spec, study.run.gpu, study.run.problem);
    if (!study.default_row) study.default_row = table.find(default_config(*study.spec));
  }

  study.ranking = table.ranking();
  for (std::size_t row = 0; row < table.size(); ++row) study.timed += table[row].timed() ? 1 : 0;
  if (!study.best && study.timed > 0) study.best = study.ranking.front();

  study.gpu_label = gpu_label(study.run);
  if (study.has_winner()) study.stale = current_.stale_reason(study.run);
  study.ceiling_gbps = ceiling_gbps(study.run, ceilings_);
  study.shipped = stores_[group.store].path() == shipped_;
  return study;
}

void StudyReader::read_candidates(const StudyRuns& group, Study& study) const {
  for (const Run* run : group.runs) {
    if (run->fingerprint != study.run.fingerprint || run->origin != study.run.origin) continue;
    study.runs.push_back(*run);
    if (run->portfolio && current_portfolios_.contains(run->id)) study.portfolios.push_back(*run->portfolio);
    study.thinned |= run->dropped > 0;
    const double start_s = study.end.at_s;
    stores_[group.store].for_each_result(run->id, [&](const Result& result) {
      study.candidates.put(result);
      note_progress(study, result, start_s);
    });
    study.end.at_s = std::max(study.end.at_s, start_s + run->elapsed_s);
  }
}

std::shared_ptr<const Spec> StudyReader::spec_of(std::size_t store, const Run& run) {
  const auto [entry, added] = specs_.try_emplace({run.kernel, run.fingerprint});
  if (!added) return entry->second;
  const std::optional<StoredSpec> stored = stores_[store].spec_rules(run.kernel, run.fingerprint);
  if (!stored) return nullptr;
  try {
    entry->second = std::make_shared<const Spec>(from_stored(*stored));
  } catch (const InputError&) {
    return nullptr;  // The times are worth showing without the names of variants.
  }
  return entry->second;
}

std::string StudyReader::gpu_label(const Run& run) const {
  std::string label = run.gpu.name.empty() ? "unnamed GPU" : run.gpu.name;
  if (gpus_by_name_.at(run.gpu.name).size() > 1 && run.gpu.sm_count > 0) {
    label += fmt::format(" (sm_{}, {} SMs)", run.gpu.arch, run.gpu.sm_count);
  }
  return is_simulated(run) ? fmt::format("{} ({})", label, name_of(run.origin)) : label;
}

std::vector<Study> read_side(const std::string& name, const DatabasePaths& databases, RunFilter filter) {
  if (name.empty()) throw InputError("an empty name is neither a database file nor the id of a run");
  filter.runs.clear();
  std::error_code unreadable;
  if (std::filesystem::exists(name, unreadable)) return StudyReader(database_paths(name)).studies(filter);

  StudyReader reader(databases);
  std::set<std::string> ids;
  for (const Run& run : reader.runs()) {
    if (run.id.starts_with(name)) ids.insert(run.id);
  }
  if (ids.empty())
    throw InputError(fmt::format("'{}' is neither a database file nor the id of a stored run", name));
  if (ids.size() > 1) {
    throw InputError(fmt::format("the ids of {} runs begin with '{}'; give more of it", ids.size(), name));
  }
  filter.runs = {name};
  return reader.studies(filter);
}

}  // namespace warptune::reports
