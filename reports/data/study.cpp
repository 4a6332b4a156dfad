#include "reports/data/study.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/lookup/caveats.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {

std::string size_label(const Run& run) {
  return size_values(run.problem) + (run.cache == CacheMode::Warm ? ", warm cache" : "") +
         (run.objective == Objective::Energy ? ", by energy" : "");
}

std::string title(const Study& study) {
  return fmt::format("{} ({}) on {}", study.run.kernel, size_label(study.run), study.gpu_label);
}

std::optional<double> gain(const Study& study) {
  if (study.run.objective == Objective::Energy) {
    const auto plain = std::ranges::find_if(study.finalists, &Finalist::is_default);
    if (plain == study.finalists.end() || !(study.finalists[0].energy_j > 0) || !(plain->energy_j > 0))
      return std::nullopt;
    return plain->energy_j / study.finalists[0].energy_j;
  }
  if (!study.best || !study.default_row || !study.candidates[*study.default_row].timed()) return std::nullopt;
  return study.time_us(*study.default_row) / study.time_us(*study.best);
}

std::vector<Mark> marks(const Study& study) {
  std::vector<Mark> found;
  const auto mark_if = [&](bool applies, Mark mark) {
    if (applies) found.push_back(std::move(mark));
  };
  const Run& run = study.run;
  mark_if(run.origin == Origin::Emulated,
          {"emulated", "Run on a CPU that stands in for a GPU. These are not GPU times."});
  mark_if(run.origin == Origin::Replayed,
          {"replayed", "Played back from a recording. Nothing was measured."});
  mark_if(!study.stale.empty(), {"stale", "Since this run, " + study.stale + "."});
  mark_if(study.best && !study.has_winner(),
          {"no finals", "No run reached its finals, so this is only the best so far."});
  for (std::string name : names_of(run.caveats)) {
    std::string explanation = explain_caveat(name);
    std::ranges::replace(name, '_', ' ');
    found.push_back({std::move(name), std::move(explanation)});
  }
  mark_if(run.origin == Origin::Imported, {"imported", "Measured by another tuner, in its own way.", false});
  mark_if(study.shipped, {"shipped", "Came with warptune; not measured on this machine.", false});
  return found;
}

std::string define_flags(const Study& study, std::size_t row) {
  const Choice plain{.config = study.candidates.config(row)};
  if (!study.spec) return to_defines(plain);
  try {
    return to_defines({.gpu = study.run.gpu,
                       .problem = study.run.problem,
                       .config = completed(*study.spec, plain.config).value_or(plain.config),
                       .version = std::make_shared<KernelVersion>(KernelVersion{*study.spec})});
  } catch (const InputError&) {
    return to_defines(plain);  // A rule that cannot be evaluated must not cost the reader the whole report.
  }
}

}  // namespace warptune::reports
