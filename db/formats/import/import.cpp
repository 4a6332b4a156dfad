#include "db/formats/import/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/formats/import/external_run.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune {
namespace {

template <class Name>
void apply_given_name(std::span<Recording> recordings, const RunNames& given, Name RunNames::* name,
                      std::string_view option) {
  if (!(given.*name)) return;
  if (std::ranges::none_of(recordings, &Recording::takes_names)) {
    throw InputError(fmt::format("{} does not apply to {}, which names each of its runs itself", option,
                                 recordings.front().file.string()));
  }
  const bool some_lack = std::ranges::any_of(
      recordings, [&](const Recording& r) { return r.takes_names() && !(r.names.*name); });
  for (Recording& recording : recordings) {
    if (!some_lack || !(recording.names.*name)) recording.names.*name = given.*name;
  }
}

void require_names(const Recording& recording) {
  std::vector<std::string> missing;
  if (recording.names.gpu.value_or("").empty()) missing.emplace_back("--gpu");
  if (recording.names.kernel.value_or("").empty()) missing.emplace_back("--kernel");
  // Kernel Tuner leaves the size out for a kernel that has none. T4 leaves it out always.
  if (!recording.names.problem && recording.format == RecordingFormat::T4) missing.emplace_back("--size");
  if (missing.empty()) return;
  throw InputError(fmt::format(
      "{}: this {} does not say what was measured; name it with {}", recording.file.string(),
      recording.format == RecordingFormat::T4 ? "T4 file" : "Kernel Tuner cache", joined(missing)));
}

Value value_as_listed(const std::string& name, const Value& value, const Spec& spec) {
  const auto parameter = std::ranges::find(spec.parameters, name, &Parameter::name);
  if (parameter == spec.parameters.end()) return value;
  const auto has_its_type = [&](const Value& listed) { return listed.index() == value.index(); };
  if (std::ranges::any_of(parameter->values, has_its_type)) return value;
  const auto* text = std::get_if<std::string>(&value);
  const Value number = text != nullptr ? parse_value(*text) : value;
  const auto listed =
      std::ranges::find_if(parameter->values, [&](const Value& each) { return same_value(each, number); });
  return listed != parameter->values.end() ? *listed : value;
}

/// A tool that re-saves an export may turn 64 into "64" or 64.0, which would be other candidates.
void respell_values(RunRecord& record, const Spec& spec) {
  const auto respell = [&](Config& config) {
    Config changes;
    for (const auto& [name, value] : config) {
      if (Value meant = value_as_listed(name, value, spec); meant != value)
        changes.set(name, std::move(meant));
    }
    for (const auto& [name, value] : changes) config.set(name, value);
  };
  for (Result& result : record.results) respell(result.config);
  for (Finalist& finalist : record.finalists) respell(finalist.config);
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
  if (recording.format != RecordingFormat::Warptune) return;
  for (RunRecord& record : recording.runs) {
    const auto spec = specs.find({record.run.kernel, record.run.fingerprint});
    if (spec != specs.end()) respell_values(record, spec->second);
  }
}

}  // namespace

std::string_view name_of(RecordingFormat format) {
  if (format == RecordingFormat::KernelTuner) return "kernel_tuner";
  return format == RecordingFormat::T4 ? "t4" : "json";
}

std::vector<Recording> read_imports(std::span<const std::string> files, const RunNames& names) {
  std::vector<Recording> recordings;
  for (const std::string& file : files) apply_specs(recordings.emplace_back(read_recording(file)));
  apply_given_name(recordings, names, &RunNames::gpu, "--gpu");
  apply_given_name(recordings, names, &RunNames::kernel, "--kernel");
  apply_given_name(recordings, names, &RunNames::problem, "--size");
  for (Recording& recording : recordings) {
    if (!recording.takes_names()) continue;
    require_names(recording);
    if (!recording.names.problem) recording.note("it gives no problem size; --size sets one");
    name_external_run(recording, {});
  }
  return recordings;
}

}  // namespace warptune
