#include "reports/data/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "db/base/error.hpp"
#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

bool has_size(const Run& run, const std::string& size) {
  try {
    // A size is read as changes to the run's own problem, so it matches if it changes nothing.
    return parse_problem(size, run.problem) == run.problem;
  } catch (const InputError&) {
    parse_problem(size);  // Throws again if the text is at fault, and not just another kernel's.
    return false;
  }
}

struct Criterion {
  const char* noun;
  std::vector<std::string> Selection::* entries;
  bool (*matches)(const Run&, const std::string&);
  std::string (*shown)(const Run&);
};

constexpr std::array<Criterion, 4> criteria{{
    {"kernel", &Selection::kernels,
     [](const Run& run, const std::string& name) { return run.kernel == name; },
     [](const Run& run) { return run.kernel; }},
    {"GPU", &Selection::gpus,
     [](const Run& run, const std::string& part) {
       return lower_case(run.gpu.name).find(lower_case(part)) != std::string::npos;
     },
     [](const Run& run) { return run.gpu.name; }},
    {"size", &Selection::sizes, has_size, [](const Run& run) { return to_text(run.problem); }},
    {"run", &Selection::runs,
     [](const Run& run, const std::string& start) { return run.id.starts_with(start); },
     [](const Run& run) { return run.id; }},
}};

[[noreturn]] void refuse_entry(const Criterion& criterion, const std::string& entry,
                               std::span<const Run> stored) {
  constexpr std::size_t max_named = 8;
  std::set<std::string> distinct;
  for (const Run& run : stored) distinct.insert(criterion.shown(run));
  std::vector<std::string> known(distinct.begin(), distinct.end());
  std::string hint = suggestion(entry, known);
  if (known.empty()) {
    hint = ": the database is empty";
  } else if (hint.empty()) {
    known.resize(std::min(known.size(), max_named));
    if (distinct.size() > max_named) known.push_back(grouped(distinct.size() - max_named) + " more");
    hint = ", only for " + joined(known, "; ");
  }
  throw InputError(fmt::format("no results for {} '{}'{}", criterion.noun, entry, hint));
}

}  // namespace

bool Selection::includes(const Run& run) const {
  return std::all_of(criteria.begin(), criteria.end(), [&](const Criterion& criterion) {
    const std::vector<std::string>& entries = this->*criterion.entries;
    return entries.empty() || std::any_of(entries.begin(), entries.end(), [&](const std::string& entry) {
             return criterion.matches(run, entry);
           });
  });
}

void Selection::check(std::span<const Run> stored) const {
  for (const Criterion& criterion : criteria) {
    for (const std::string& entry : this->*criterion.entries) {
      if (std::none_of(stored.begin(), stored.end(),
                       [&](const Run& run) { return criterion.matches(run, entry); })) {
        refuse_entry(criterion, entry, stored);
      }
    }
  }
  if (!stored.empty() &&
      std::none_of(stored.begin(), stored.end(), [&](const Run& run) { return includes(run); })) {
    throw InputError(
        "no stored run matches all of these options at once; `warptune list` shows what there is");
  }
}

}  // namespace warptune::reports
