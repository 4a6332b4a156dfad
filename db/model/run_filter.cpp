#include "db/model/run_filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "db/base/error.hpp"
#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"
#include "db/model/gpu_names.hpp"

namespace warptune {
namespace {

bool matches_gpu(const RunFilter& filter, const Run& run, const std::string& entry) {
  if (filter.gpu_whole_words) return has_words(run.gpu.name, entry);
  const std::string name = lower_case(run.gpu.name), wanted = lower_case(entry);
  return filter.complete_gpu_names.contains(wanted) ? name == wanted : name.find(wanted) != std::string::npos;
}

bool matches_size(const RunFilter& /*filter*/, const Run& run, const std::string& size) {
  try {
    // A size is read as changes to the run's own problem, so it matches if it changes nothing.
    return parse_problem(size, run.problem) == run.problem;
  } catch (const InputError&) {
    parse_problem(
        size);  // This throws again if the text is malformed, and not just meant for another kernel.
    return false;
  }
}

/// Describes one of the filter's lists: how an entry matches a run, and how an error message names it.
struct FilterField {
  const char* noun;
  std::vector<std::string> RunFilter::* entries;
  bool (*matches)(const RunFilter&, const Run&, const std::string&);
  std::string (*shown)(const Run&);
};

constexpr std::array<FilterField, 4> filter_fields{{
    {"kernel", &RunFilter::kernels,
     [](const RunFilter&, const Run& run, const std::string& name) { return run.kernel == name; },
     [](const Run& run) { return run.kernel; }},
    {"GPU", &RunFilter::gpus, matches_gpu, [](const Run& run) { return run.gpu.name; }},
    {"size", &RunFilter::sizes, matches_size, [](const Run& run) { return to_text(run.problem); }},
    {"run", &RunFilter::runs,
     [](const RunFilter&, const Run& run, const std::string& start) { return run.id.starts_with(start); },
     [](const Run& run) { return run.id; }},
}};

[[noreturn]] void refuse_entry(const FilterField& field, const std::string& entry,
                               std::span<const Run> stored) {
  constexpr std::size_t max_named = 8;
  std::set<std::string> distinct;
  for (const Run& run : stored) distinct.insert(field.shown(run));
  std::vector<std::string> known(distinct.begin(), distinct.end());
  std::string hint = suggestion(entry, known);
  if (known.empty()) {
    hint = ": the database is empty";
  } else if (hint.empty()) {
    known.resize(std::min(known.size(), max_named));
    if (distinct.size() > max_named) known.push_back(fmt::format("{} more", distinct.size() - max_named));
    hint = ", only for " + joined(known, "; ");
  }
  throw InputError(fmt::format("no results for {} '{}'{}", field.noun, entry, hint));
}

}  // namespace

bool RunFilter::includes(const Run& run) const {
  return std::ranges::all_of(filter_fields, [&](const FilterField& field) {
    const std::vector<std::string>& entries = this->*field.entries;
    const auto matches = [&](const std::string& entry) { return field.matches(*this, run, entry); };
    return entries.empty() || std::ranges::any_of(entries, matches);
  });
}

void RunFilter::check(std::span<const Run> stored) const {
  for (const FilterField& field : filter_fields) {
    for (const std::string& entry : this->*field.entries) {
      const auto matches = [&](const Run& run) { return field.matches(*this, run, entry); };
      if (std::ranges::none_of(stored, matches)) refuse_entry(field, entry, stored);
    }
  }
  if (!stored.empty() && std::ranges::none_of(stored, [&](const Run& run) { return includes(run); })) {
    throw InputError(
        "no stored run matches all of these options at once; `warptune list` shows what there is");
  }
}

}  // namespace warptune
