#include "tuner/replay/recorded_searches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "db/base/error.hpp"
#include "db/base/transformed.hpp"
#include "db/formats/import/recording.hpp"
#include "db/model/run_filter.hpp"
#include "db/store/store.hpp"

namespace warptune {

namespace {

std::vector<RunRecord> stored_runs(const std::string& kernel, const std::string& database) {
  std::vector<RunRecord> records;
  for (const Store& store : open_for_reading(database_paths(database))) {
    for (const Run& run : store.runs(kernel)) {
      RunRecord& record = records.emplace_back(RunRecord{.run = run});
      store.for_each_result(run.id, [&](const Result& result) { record.results.push_back(result); });
    }
  }
  return records;
}

std::string listing(const std::vector<RunRecord>& searches) {
  constexpr std::size_t max_listed = 20;
  std::string text;
  for (std::size_t i = 0; i < std::min(searches.size(), max_listed); ++i)
    text += "\n  " + describe_search(searches[i].run);
  return searches.size() > max_listed ? fmt::format("{}\n  and {} more", text, searches.size() - max_listed)
                                      : text;
}

}  // namespace

std::vector<RunRecord> load_searches(const std::string& source, const std::string& database) {
  std::error_code error;
  const bool is_file =
      source.empty() || source.find('/') != std::string::npos ||
      (std::filesystem::exists(source, error) && !std::filesystem::is_directory(source, error));
  std::vector<RunRecord> searches =
      join_runs(is_file ? read_recording(source).runs : stored_runs(source, database));
  if (searches.empty()) {
    throw InputError(is_file
                         ? source + " holds no results"
                         : "'" + source + "' is neither a file nor a kernel with results in the database");
  }
  return searches;
}

RunRecord select_search(std::vector<RunRecord> searches, const SearchFilter& filter,
                        const std::string& source) {
  RunFilter wanted{.gpus = {filter.gpu}, .sizes = {filter.size}};
  if (!filter.kernel.empty()) wanted.kernels = {filter.kernel};
  wanted = wanted.fitted_to(transformed(searches, &RunRecord::run));
  const std::string everything = listing(searches);
  std::erase_if(searches, [&](const RunRecord& search) { return !wanted.includes(search.run); });
  if (searches.empty()) throw InputError(source + " has no such search. It has:" + everything);
  if (searches.size() > 1) {
    throw InputError(
        source + " has several searches. Choose one with --kernel, --gpu and --size:" + listing(searches));
  }
  return std::move(searches.front());
}

std::vector<Prior> priors_among(const std::vector<RecordedSpace>& searches, const Run& target) {
  if (searches.size() == 1) return {searches.front().as_prior()};
  std::vector<Prior> priors;
  for (const RecordedSpace& search : searches) {
    const Run& run = search.run();
    if (run.kernel != target.kernel || (run.gpu == target.gpu && run.problem == target.problem)) continue;
    priors.push_back(search.as_prior());
    // The relevance has a minimum, because a size with other labels is infinitely distant but still
    // informative.
    priors.back().relevance = std::max(1 / (1 + distance(run.problem, target.problem) / 4), 0.2);
  }
  return priors;
}

}  // namespace warptune
