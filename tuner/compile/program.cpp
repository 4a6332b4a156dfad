#include "tuner/compile/program.hpp"

#include <algorithm>

#include "db/base/words.hpp"

namespace warptune {

namespace {

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
}

Program program_from(const std::string& source, const Spec& spec, const Bindings& scope, const Job& job,
                     int arch) {
  Program program{source, spec.files, macros(spec, scope), {}, {}, {}, arch};
  for (const TextTemplate& option : spec.options) {
    const std::string text(trimmed(option.expand(scope)));
    if (!text.empty()) program.options.push_back(text);
  }
  for (const Step* step : job.steps()) add_once(program.kernels, step->kernel);
  for (const Buffer& buffer : job.buffers) {
    if (!buffer.symbol.empty()) add_once(program.symbols, buffer.symbol);
  }
  return program;
}

}  // namespace

Program make_program(const Spec& spec, const Bindings& scope, const Job& job, int arch) {
  return program_from(spec.source, spec, scope, job, arch);
}

Program make_reference_program(const Spec& spec, const Bindings& scope, const Job& job, int arch) {
  Program program = program_from(spec.reference.source, spec, scope, job, arch);
  // A reference in a file of its own is passed its arrays, and need not declare the kernel's symbols.
  if (spec.reference.source != spec.source) program.symbols.clear();
  return program;
}

Resources resources_of(const Job& job, const Image& image) {
  Resources most;
  for (const Step& step : job.timed) {
    const Resources& used = image.kernels.at(step.kernel).resources;
    most.registers = std::max(most.registers, used.registers);
    most.spill_bytes = std::max(most.spill_bytes, used.spill_bytes);
    most.shared_bytes = std::max(most.shared_bytes, used.shared_bytes + static_cast<int>(step.shared_bytes));
  }
  return most;
}

}  // namespace warptune
