#include "reports/data/study_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune::reports {
namespace {

int distrust(const Run& run) { return is_simulated(run) ? 2 : run.origin == Origin::Imported ? 1 : 0; }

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
    table.set_timing(*row, finalist.timing);
    if (is_winner) study.best = row;
    if (finalist.is_default) study.default_row = row;
  }
}

}  // namespace

StudyReader::StudyReader(const DatabasePaths& paths)
    : stores_(open_for_reading(paths)), shipped_(paths.shipped) {
  std::vector<std::size_t> store_of_run;
  for (std::size_t store = 0; store < stores_.size(); ++store) {
    // Standings first: a run that another process adds in between then merely has no winner yet.
    for (CurrentWinner& standing : stores_[store].current_winners()) {
      if (standing.run.ceiling) ceilings_.push_back(standing);
      standings_[{store, standing.run.id}] = std::move(standing.finalists);
    }
    for (Run& run : stores_[store].runs()) runs_.push_back(std::move(run));
    store_of_run.resize(runs_.size(), store);
  }
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    const Run& run = runs_[i];
    std::vector<History>& histories = histories_[study_key(run)];
    if (histories.empty() || histories.back().store != store_of_run[i])
      histories.push_back({store_of_run[i]});
    histories.back().runs.push_back(&run);

    std::vector<Gpu>& namesakes = gpus_by_name_[run.gpu.name];
    if (std::find(namesakes.begin(), namesakes.end(), run.gpu) == namesakes.end())
      namesakes.push_back(run.gpu);
    if (run.fingerprint.empty()) continue;
    const Run*& newest = newest_with_source_[run.kernel];
    if (newest == nullptr || newest->started_ms <= run.started_ms) newest = &run;
  }
}

std::vector<Study> StudyReader::studies(const RunFilter& filter) {
  const auto rank = [](const History& history) {
    return std::tuple(is_simulated(*history.lead), history.finalists.empty(), distrust(*history.lead));
  };
  std::vector<Study> studies;
  for (const auto& entry : histories_) {
    std::optional<History> chosen;
    for (History history : entry.second) {
      std::erase_if(history.runs, [&](const Run* run) { return !filter.includes(*run); });
      if (history.runs.empty()) continue;
      choose_lead(history);
      if (!chosen || rank(history) < rank(*chosen)) chosen = std::move(history);
    }
    if (chosen) studies.push_back(read(*chosen));
  }
  return studies;
}

std::vector<Study> StudyReader::previous_studies(std::span<const Study> current) {
  std::vector<Study> studies;
  for (const Study& study : current) {
    for (History history : histories_.at(study_key(study.run))) {
      const auto lead = std::find_if(history.runs.begin(), history.runs.end(),
                                     [&](const Run* run) { return run->id == study.run.id; });
      if (lead == history.runs.end()) continue;
      history.runs.erase(lead, history.runs.end());
      std::erase_if(history.runs, [&](const Run* run) { return run->origin != study.run.origin; });
      if (!history.runs.empty()) choose_lead(history);
      if (!history.finalists.empty()) studies.push_back(read(history));
      break;
    }
  }
  return studies;
}

// The standing decides, so that a report names the winner that lookup returns. Where the filter leaves
// its run out, the same rule is applied to the runs that remain.
void StudyReader::choose_lead(History& history) const {
  std::vector<const Run*> preferred(history.runs.rbegin(), history.runs.rend());
  std::stable_sort(preferred.begin(), preferred.end(),
                   [](const Run* a, const Run* b) { return distrust(*a) < distrust(*b); });
  const auto lead_with = [&](const Run* run, std::vector<Finalist> finalists) {
    std::erase_if(finalists, [](const Finalist& finalist) { return !finalist.timing.valid(); });
    history.lead = run;
    history.finalists = std::move(finalists);
    return !history.finalists.empty();
  };
  for (const Run* run : preferred) {
    const auto standing = standings_.find({history.store, run->id});
    if (standing != standings_.end() && lead_with(run, standing->second)) return;
  }
  for (const Run* run : preferred) {
    if (lead_with(run, stores_[history.store].finalists(run->id))) return;
  }
  history.lead = preferred.front();
}

Study StudyReader::read(const History& history) {
  Study study{
      .run = *history.lead, .spec = spec_of(history.store, *history.lead), .finalists = history.finalists};
  CandidateTable& table = study.candidates;
  if (study.spec) {
    for (const Parameter& parameter : study.spec->parameters) table.column(parameter.name);
  }
  read_candidates(history, study);
  apply_finals(study);
  if (study.spec) {
    table.mark_inactive(*study.spec, study.run.gpu, study.run.problem);
    if (!study.default_row) study.default_row = table.find(default_config(*study.spec));
  }

  study.ranking = table.ranking();
  for (std::size_t row = 0; row < table.size(); ++row) study.timed += table[row].timed() ? 1 : 0;
  if (!study.best && study.timed > 0) study.best = study.ranking.front();

  study.gpu_label = gpu_label(study.run);
  study.stale = staleness(study);
  study.ceiling_gbps = ceiling_gbps(study.run, ceilings_);
  study.shipped = stores_[history.store].path() == shipped_;
  return study;
}

void StudyReader::read_candidates(const History& history, Study& study) const {
  for (const Run* run : history.runs) {
    if (run->fingerprint != study.run.fingerprint || run->origin != study.run.origin) continue;
    study.runs.push_back(*run);
    study.thinned |= run->dropped > 0;
    const double start_s = study.end.at_s;
    stores_[history.store].for_each_result(run->id, [&](const Result& result) {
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

// A report reads no spec file, so a user's kernel is held against the newest run of it.
std::string StudyReader::staleness(const Study& study) {
  const Run& run = study.run;
  if (run.fingerprint.empty()) return "";
  const auto [entry, added] = builtins_.try_emplace(run.kernel);
  std::optional<KernelVersion>& builtin = entry->second;
  if (added) {
    if (const std::optional<Spec> spec = builtin_spec(run.kernel)) builtin = {*spec, fingerprint(*spec)};
  }
  const bool is_builtin = builtin && !(study.spec && only_shares_name(*study.spec, builtin->spec));
  const std::string& now =
      is_builtin ? builtin->fingerprint : newest_with_source_.at(run.kernel)->fingerprint;
  if (!is_builtin && builtin && now == builtin->fingerprint) return "";
  return now == run.fingerprint ? "" : fingerprint_difference(run.fingerprint, now);
}

std::string StudyReader::gpu_label(const Run& run) const {
  std::string label = run.gpu.name.empty() ? "unnamed GPU" : run.gpu.name;
  if (gpus_by_name_.at(run.gpu.name).size() > 1 && run.gpu.sm_count > 0) {
    label += fmt::format(" (sm_{}, {} SMs)", run.gpu.arch, run.gpu.sm_count);
  }
  return is_simulated(run) ? fmt::format("{} ({})", label, name_of(run.origin)) : label;
}

}  // namespace warptune::reports
