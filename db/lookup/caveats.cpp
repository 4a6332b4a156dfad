#include "db/lookup/caveats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "db/base/precondition.hpp"
#include "db/base/words.hpp"
#include "db/lookup/kernel_versions.hpp"

namespace warptune {
namespace {

constexpr auto run_caveat_meanings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"unverified", "Outputs were not compared with a reference."},
    {"throttled", "The GPU lowered its clocks during the run."},
    {"contended", "Another process used the GPU during the run."},
    {"unstable", "Times drifted, or stayed noisy."},
    {"too_short", "The job is too near the timer's floor to rank candidates."},
    {"zeros_would_pass",
     "An output of only zeros would have passed verification, so a wrong kernel could too."},
    {"no_op_would_pass",
     "A kernel that leaves an array as it is would have passed verification, so a wrong kernel could too."},
    {"launch_blocking", "CUDA_LAUNCH_BLOCKING was set, so the times include the host's delays."},
    {"self_timed",
     "The times are those that the host function has returned, and warptune did not take them."},
});

/// Returns the dimensions in which the answer's size differs from the tuned one, and no checked size does.
std::vector<std::string> unchecked_dimensions(const Choice& choice) {
  const Provenance& source = *choice.source;
  const auto& tuned = source.run.problem.dimensions;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < tuned.size(); ++i) {
    const auto varies = [&](const Problem& size) {
      return i < size.dimensions.size() && size.dimensions[i] != tuned[i];
    };
    const bool checked = source.checked_sizes && std::ranges::any_of(*source.checked_sizes, varies);
    if (varies(choice.problem) && !checked) names.push_back(tuned[i].first);
  }
  return names;
}

bool has_unchecked_size(const Choice& choice, KernelVersions& versions) {
  const Provenance& source = *choice.source;
  if (unchecked_dimensions(choice).empty()) return false;
  if (source.checked_sizes) return true;
  std::shared_ptr<const KernelVersion> tuned_with = choice.version;
  if (!choice.stale_reason.empty()) tuned_with = versions.find(choice.kernel, source.run.fingerprint);
  return checked_at_no_other_size(source.run, source.checked_sizes, tuned_with ? &tuned_with->spec : nullptr);
}

/// Returns the answer's settings whose values are not among those that its spec lists.
Config unlisted_values(const Choice& choice) {
  Config unlisted;
  if (!choice.version) return unlisted;
  for (const Parameter& parameter : choice.version->spec.parameters) {
    const Value* value = choice.config.find(parameter.name);
    const auto is_it = [&](const Value& listed) { return same_value(listed, *value); };
    if (value != nullptr && std::ranges::none_of(parameter.values, is_it))
      unlisted.set(parameter.name, *value);
  }
  return unlisted;
}

}  // namespace

bool checked_at_no_other_size(const Run& run, const std::optional<std::vector<Problem>>& checked,
                              const Spec* spec) {
  if (checked) return checked->empty();
  if (run.origin == Origin::Imported) return true;
  // The releases that did not store the sizes checked another one unless the spec ruled that out.
  if (spec == nullptr) return false;
  if (spec->check_sizes) return spec->check_sizes->empty();
  return std::ranges::any_of(spec->arguments, [](const Argument& argument) {
    return argument.fill.kind == Fill::Kind::File || !argument.expected.empty();
  });
}

std::vector<std::string> caveats_of(const Choice& choice, KernelVersions& versions) {
  precondition(choice.source.has_value(), "the answer has a source");
  std::vector<std::string> names = names_of(choice.source->run.caveats);
  if (has_unchecked_size(choice, versions)) names.emplace_back("unchecked_size");
  if (!unlisted_values(choice).empty()) names.emplace_back("unlisted_value");
  return names;
}

std::string explain_caveat(std::string_view name) {
  for (const auto& [caveat, meaning] : run_caveat_meanings) {
    if (caveat == name) return std::string(meaning);
  }
  return "";
}

std::string explain_caveat(std::string_view name, const Choice& choice) {
  if (name == "unchecked_size") {
    return fmt::format(
        "This configuration was tuned at {}, and warptune never verified it with another value of {}. It may "
        "be wrong at this size. Tune this size to be sure.",
        to_text(choice.source->run.problem), joined(unchecked_dimensions(choice), " or "));
  }
  if (name == "unlisted_value") {
    return fmt::format("The spec no longer lists {}. Tune again to get a winner among its values.",
                       to_text(unlisted_values(choice)));
  }
  return explain_caveat(name);
}

}  // namespace warptune
