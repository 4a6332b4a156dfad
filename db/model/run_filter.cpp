#include "db/model/run_filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/model/gpu_names.hpp"

namespace warptune {
namespace {

int gpu_fit(const Run& run, const std::string& entry) {
  return static_cast<int>(trimmed(entry).empty() ? NameFit::Part : name_fit(run.gpu.name, entry));
}

int size_fit(const Run& run, const std::string& size) {
  try {
    // A size is read as changes to the run's own problem, so it fits if it changes nothing.
    if (parse_problem(size, run.problem) != run.problem) return 0;
    return spells_labels_of(size, run.problem) ? 2 : 1;
  } catch (const InputError&) {
    return 0;  // It may be meant for another kernel.
  }
}

/// Describes one of the filter's lists: how an entry fits a run, and how an error message names it.
struct FilterField {
  std::string_view noun;
  std::vector<std::string> RunFilter::* entries;
  int (*fit)(const Run&, const std::string&);  ///< Zero is no match, and more is better.
  std::string (*shown)(const Run&);
};

constexpr std::array<FilterField, 4> filter_fields{{
    {"kernel", &RunFilter::kernels,
     [](const Run& run, const std::string& name) { return run.kernel == name ? 1 : 0; },
     [](const Run& run) { return run.kernel; }},
    {"GPU", &RunFilter::gpus, gpu_fit, [](const Run& run) { return run.gpu.name; }},
    {"size", &RunFilter::sizes, size_fit, [](const Run& run) { return to_text(run.problem); }},
    {"run", &RunFilter::runs,
     [](const Run& run, const std::string& start) { return run.id.starts_with(start) ? 1 : 0; },
     [](const Run& run) { return run.id; }},
}};

int best_fit(const FilterField& field, const std::string& entry, std::span<const Run> stored) {
  int best = 0;
  for (const Run& run : stored) best = std::max(best, field.fit(run, entry));
  // A size that fits nothing may be malformed, in which case this throws with the cause.
  if (best == 0 && field.entries == &RunFilter::sizes) parse_new_problem(entry);
  return best;
}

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

RunFilter RunFilter::fitted_to(std::span<const Run> stored) const {
  RunFilter fitted = *this;
  for (const FilterField& field : filter_fields) {
    for (const std::string& entry : this->*field.entries)
      fitted.required_fits[{field.noun, entry}] = std::max(1, best_fit(field, entry, stored));
  }
  return fitted;
}

bool RunFilter::includes(const Run& run) const {
  return std::ranges::all_of(filter_fields, [&](const FilterField& field) {
    const std::vector<std::string>& entries = this->*field.entries;
    const auto matches = [&](const std::string& entry) {
      const auto required = required_fits.find({field.noun, entry});
      return field.fit(run, entry) >= (required != required_fits.end() ? required->second : 1);
    };
    return entries.empty() || std::ranges::any_of(entries, matches);
  });
}

void RunFilter::check(std::span<const Run> stored) const {
  for (const FilterField& field : filter_fields) {
    for (const std::string& entry : this->*field.entries) {
      if (best_fit(field, entry, stored) == 0) refuse_entry(field, entry, stored);
    }
  }
  const RunFilter fitted = fitted_to(stored);
  if (!stored.empty() && std::ranges::none_of(stored, [&](const Run& run) { return fitted.includes(run); })) {
    throw InputError(
        "no stored run matches all of these options at once; `warptune list` shows what there is");
  }
}

}  // namespace warptune
