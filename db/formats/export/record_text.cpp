#include "db/formats/export/record_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "db/base/utf8.hpp"

namespace warptune {

std::string number_text(double number) { return std::isfinite(number) ? fmt::format("{}", number) : "0"; }

TextSink valid_utf8_sink(const TextSink& sink) {
  return [&sink](std::string_view text) { sink(replace_invalid_utf8(text, "?")); };
}

std::vector<std::string> parameter_names(std::span<const Result> results) {
  std::set<std::string> names;
  for (const Result& result : results) {
    for (const auto& [name, value] : result.config) names.insert(name);
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> whole_float_parameters(const RunRecord& record) {
  std::set<std::string> names;
  const auto add_names = [&](const Config& config) {
    for (const auto& [name, value] : config) {
      const auto* real = std::get_if<double>(&value);
      if (real != nullptr && *real == std::trunc(*real)) names.insert(name);
    }
  };
  for (const Result& result : record.results) add_names(result.config);
  for (const Finalist& finalist : record.finalists) add_names(finalist.config);
  return {names.begin(), names.end()};
}

const Finalist* finalist_of(const RunRecord& record, const Result& result) {
  const auto found = std::ranges::find(record.finalists, result.config, &Finalist::config);
  return found != record.finalists.end() && result.status == Status::Ok ? &*found : nullptr;
}

RunRecord with_results_for_finalists(RunRecord record) {
  for (const Finalist& finalist : record.finalists) {
    if (std::ranges::find(record.results, finalist.config, &Result::config) != record.results.end()) continue;
    record.results.push_back(
        {.config = finalist.config, .timing = finalist.timing, .at_s = record.run.elapsed_s});
  }
  return record;
}

}  // namespace warptune
