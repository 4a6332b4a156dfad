#include "db/formats/export/record_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "db/text/text_decoder.hpp"

namespace warptune {

std::string number_text(double number) { return std::isfinite(number) ? fmt::format("{}", number) : "0"; }

std::string well_formed(std::string_view text) {
  std::string result(text);
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = utf8_length(text.substr(at));
    if (length == 0) result[at] = '?';
    at += std::max<std::size_t>(length, 1);
  }
  return result;
}

std::string json_string(std::string_view text) { return to_json(Value(well_formed(text))); }

std::vector<std::string> parameter_names(std::span<const Result> results) {
  std::set<std::string> names;
  for (const Result& result : results) {
    for (const auto& [name, value] : result.config) names.insert(name);
  }
  return {names.begin(), names.end()};
}

const Finalist* finalist_of(const RunRecord& record, const Result& result) {
  const auto found = std::ranges::find(record.finalists, result.config, &Finalist::config);
  return found != record.finalists.end() && result.status == Status::Ok ? &*found : nullptr;
}

void add_results_for_finalists(RunRecord& record) {
  for (const Finalist& finalist : record.finalists) {
    if (std::ranges::find(record.results, finalist.config, &Result::config) != record.results.end()) continue;
    record.results.push_back(
        {.config = finalist.config, .timing = finalist.timing, .at_s = record.run.elapsed_s});
  }
}

}  // namespace warptune
