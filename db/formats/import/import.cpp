#include "db/formats/import/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/formats/import/external_run.hpp"
#include "db/formats/native_fields.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune {
namespace {

template <class Name>
void apply_given_name(std::span<Recording> recordings, const RunNames& given, Name RunNames::* name,
                      std::string_view option) {
  if (!(given.*name)) return;
  const auto lacks = [&](const RunIdentity& run) { return !(run.names.*name); };
  const bool some_lack = std::ranges::any_of(recordings, [&](const Recording& recording) {
    return std::ranges::any_of(recording.identities, lacks);
  });
  bool applied = false;
  for (Recording& recording : recordings) {
    // Replacing several names with one would mix runs that cannot be compared.
    const bool has_one_name = std::ranges::all_of(recording.identities, [&](const RunIdentity& run) {
      return run.names.*name == recording.identities.front().names.*name;
    });
    for (RunIdentity& run : recording.identities) {
      if (some_lack ? !lacks(run) : !has_one_name) continue;
      run.names.*name = given.*name;
      applied = true;
    }
  }
  if (applied) return;
  throw InputError(fmt::format("{} does not apply to {}, which names each of its runs itself", option,
                               recordings.front().file.string()));
}

void require_names(const Recording& recording, const RunNames& names) {
  std::vector<std::string> missing;
  if (names.gpu.value_or("").empty()) missing.emplace_back("--gpu");
  if (names.kernel.value_or("").empty()) missing.emplace_back("--kernel");
  // Kernel Tuner leaves the size out for a kernel that has none. T4 leaves it out always.
  if (!names.problem && recording.format == RecordingFormat::T4) missing.emplace_back("--size");
  if (missing.empty()) return;
  const char* kind = recording.format == RecordingFormat::T4       ? "T4 file"
                     : recording.format == RecordingFormat::Wisdom ? "wisdom file"
                                                                   : "Kernel Tuner cache";
  throw InputError(fmt::format("{}: this {} does not say what was measured; name it with {}",
                               recording.file.string(), kind, joined(missing)));
}

void apply_specs(Recording& recording) {
  std::map<std::pair<std::string, std::string>, Spec> specs;
  for (const StoredSpec& spec : recording.specs) {
    try {
      specs[{spec.kernel, spec.fingerprint}] = from_stored(spec);
    } catch (const NewerSpecError& error) {
      throw InputError(fmt::format("{}: {}", recording.file.string(), error.what()));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: its spec of '{}' is broken: {}", recording.file.string(), spec.kernel,
                                   error.what()));
    }
  }

  for (RunRecord& record : recording.runs) {
    const auto spec = specs.find({record.run.kernel, record.run.fingerprint});
    if (spec != specs.end()) {
      restore_types(record, spec->second);
    } else if (needs_spec(record.run)) {
      throw InputError(
          fmt::format("{} is damaged: the run {} was measured, but its spec of '{}' is not in 'specs'",
                      recording.file.string(), record.run.id, record.run.kernel));
    }
  }
}

}  // namespace

std::string_view name_of(RecordingFormat format) {
  if (format == RecordingFormat::KernelTuner) return "kernel_tuner";
  if (format == RecordingFormat::Wisdom) return "wisdom";
  return format == RecordingFormat::T4 ? "t4" : "json";
}

std::vector<Recording> read_imports(std::span<const std::string> files, const RunNames& names) {
  std::vector<Recording> recordings;
  for (const std::string& file : files) apply_specs(recordings.emplace_back(read_recording(file)));
  apply_given_name(recordings, names, &RunNames::gpu, "--gpu");
  apply_given_name(recordings, names, &RunNames::kernel, "--kernel");
  apply_given_name(recordings, names, &RunNames::problem, "--size");
  for (Recording& recording : recordings) {
    if (recording.identities.empty()) continue;
    for (const RunIdentity& run : recording.identities) require_names(recording, run.names);
    if (!recording.identities.front().names.problem)
      recording.note("it gives no problem size; --size sets one");
    name_external_runs(recording);
  }
  return recordings;
}

std::size_t drop_shipped_runs(Recording& recording, std::span<const Run> shipped, bool keep_where_harmless) {
  std::map<std::string_view, const Run*> shipped_by_id;
  for (const Run& run : shipped) shipped_by_id[run.id] = &run;
  const auto is_shipped = [&](const Run& run) {
    const auto found = shipped_by_id.find(run.id);
    return found != shipped_by_id.end() && *found->second == run;
  };
  std::set<TuningKey> keys_with_own_winner;
  for (const RunRecord& record : recording.runs) {
    if (!is_shipped(record.run) && !record.finalists.empty() && record.run.origin != Origin::Replayed)
      keys_with_own_winner.insert(key_of(record.run));
  }
  const std::size_t dropped = std::erase_if(recording.runs, [&](const RunRecord& record) {
    return is_shipped(record.run) &&
           (!keep_where_harmless || keys_with_own_winner.contains(key_of(record.run)));
  });
  if (dropped == 0) return 0;

  std::set<std::pair<std::string, std::string>> versions;
  for (const RunRecord& record : recording.runs) versions.emplace(record.run.kernel, record.run.fingerprint);
  std::erase_if(recording.specs,
                [&](const StoredSpec& spec) { return !versions.contains({spec.kernel, spec.fingerprint}); });
  recording.note(
      "runs that are shipped with warptune, and were left out so that your own winners come first: {}",
      dropped);
  return dropped;
}

}  // namespace warptune
