#include "tuner/replay/recorded_space.hpp"

#include <algorithm>
#include <map>

#include "db/base/error.hpp"

namespace warptune {

namespace {

Space space_of(const RunRecord& record) {
  std::vector<Config> configs;
  configs.reserve(record.results.size());
  for (const Result& result : record.results) configs.push_back(result.config);
  return Space(configs);
}

bool comparable(const RunRecord& a, const RunRecord& b) {
  return a.run.fingerprint == b.run.fingerprint && a.run.cache == b.run.cache &&
         a.run.objective == b.run.objective && a.run.origin == b.run.origin &&
         std::ranges::equal(a.results.front().config, b.results.front().config, {}, &Bindings::Entry::first,
                            &Bindings::Entry::first);
}

}  // namespace

RecordedSpace::RecordedSpace(RunRecord record) : space_(space_of(record)) {
  std::vector<Result> ordered(space_.size());
  for (Result& result : record.results) {
    const std::size_t index = space_.index_of(space_.positions(result.config).value()).value();
    ordered[index] = std::move(result);
  }
  for (const Result& result : ordered) {
    const std::optional<double> time_us = time_of(result);
    if (time_us && (optimum_us_ == 0 || *time_us < optimum_us_)) optimum_us_ = *time_us;
  }
  record.results = std::move(ordered);
  record_ = std::make_shared<const RunRecord>(std::move(record));
}

const Result& RecordedSpace::result(const Config& config) const {
  const std::optional<Point> point = space_.positions(config);
  const std::optional<std::size_t> index = point ? space_.index_of(*point) : std::nullopt;
  if (!index) throw Error("the recording has no result for " + to_text(config));
  return record_->results[*index];
}

bool RecordedSpace::has_durations() const {
  return std::ranges::any_of(
      record_->results, [](const Result& result) { return result.compile_ms > 0 || result.measure_ms > 0; });
}

Prior RecordedSpace::as_prior() const {
  Prior prior;
  prior.results.reserve(record_->results.size());
  for (const Result& result : record_->results) prior.results.emplace_back(result.config, time_of(result));
  return prior;
}

std::string describe_search(const Run& run) {
  std::string text = run.kernel.empty() ? "a kernel" : run.kernel;
  if (!run.gpu.name.empty()) text += " on " + run.gpu.name;
  if (const std::string size = to_text(run.problem); !size.empty()) text += ", " + size;
  return text;
}

std::vector<RunRecord> join_runs(std::vector<RunRecord> runs) {
  std::ranges::stable_sort(runs, std::greater{},
                           [](const RunRecord& record) { return record.run.started_ms; });
  std::vector<RunRecord> joined;
  std::map<TuningKey, std::size_t> positions;
  // Each list is built backwards, so that a run's results are appended and the earliest come first in the
  // end.
  for (RunRecord& record : runs) {
    if (record.results.empty()) continue;
    const auto [position, is_new] = positions.emplace(key_of(record.run), joined.size());
    if (is_new) {
      std::ranges::reverse(joined.emplace_back(std::move(record)).results);
    } else if (RunRecord& later = joined[position->second]; comparable(later, record)) {
      std::move(record.results.rbegin(), record.results.rend(), std::back_inserter(later.results));
    }
  }
  for (RunRecord& record : joined) std::ranges::reverse(record.results);
  return joined;
}

}  // namespace warptune
