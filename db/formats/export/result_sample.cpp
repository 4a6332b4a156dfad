#include "db/formats/export/result_sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/base/transformed.hpp"
#include "db/json/json_reader.hpp"

namespace warptune {
namespace {

Result with_six_digits(Result result) {
  for (double* number : {&result.timing.median_us, &result.timing.low_us, &result.timing.high_us,
                         &result.occupancy, &result.compile_ms, &result.measure_ms, &result.at_s}) {
    *number = parse_number(fmt::format("{:.6g}", *number)).value_or(0);
  }
  return result;
}

std::vector<const Result*> fastest_first(std::span<const Result> results) {
  auto ranked = transformed(results, [](const Result& result) { return &result; });
  std::ranges::stable_sort(ranked, {}, [](const Result* result) {
    const bool timed = result->timed();
    return std::pair(!timed, timed ? result->timing.median_us : 0);
  });
  return ranked;
}

}  // namespace

std::vector<Result> sample_results(std::span<const Result> results,
                                   const std::function<bool(const Result&)>& is_required,
                                   std::size_t others) {
  std::set<const Result*> kept;
  std::vector<const Result*> rest;
  std::set<Config::Entry> values_seen;
  std::set<Status> failures_seen;
  std::size_t notable = 0;
  for (const Result* result : fastest_first(results)) {
    bool is_notable = result->at_fault() && failures_seen.insert(result->status).second;
    for (const Config::Entry& entry : result->config) {
      if (result->status == Status::Ok && values_seen.insert(entry).second) is_notable = true;
    }
    if (is_required(*result)) {
      kept.insert(result);
    } else if (is_notable && notable < others / 2) {
      kept.insert(result);
      ++notable;
    } else {
      rest.push_back(result);
    }
  }
  const std::size_t spread = std::min(others - notable, rest.size());
  for (std::size_t i = 0; i < spread; ++i) kept.insert(rest[(2 * i + 1) * rest.size() / (2 * spread)]);

  return transformed(kept, [](const Result* result) { return with_six_digits(*result); });
}

}  // namespace warptune
