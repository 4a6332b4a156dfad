#include "tuner/compile/program.hpp"

#include <algorithm>

#include "db/base/transformed.hpp"
#include "db/base/words.hpp"

namespace warptune {

namespace {

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
}

void add_question(Program& program, const std::string& kernel, std::size_t argument, const auto& members) {
  auto question = std::ranges::find_if(program.layouts, [&](const LayoutQuestion& each) {
    return each.kernel == kernel && each.argument == argument;
  });
  if (question == program.layouts.end()) question = program.layouts.insert(question, {kernel, argument});
  for (const auto& member : members) add_once(question->paths, member.path);
}

void add_step(Program& program, const Step& step, const Job& job) {
  if (step.kind == LaunchKind::Memset) return;
  add_once(step.kind == LaunchKind::Kernel ? program.kernels : program.functions, step.kernel);
  if (step.kind == LaunchKind::Function) program.compiler = Compiler::Nvcc;
  std::size_t position = 0;
  for (const auto& [operand, as_struct] : step.arguments()) {
    const auto* buffer = std::get_if<std::size_t>(&step.operands[operand]);
    if (as_struct != nullptr) {
      add_question(program, step.kernel, position, as_struct->members);
    } else if (buffer != nullptr && !job.buffers[*buffer].fields.empty()) {
      add_question(program, step.kernel, position, job.buffers[*buffer].fields);
    }
    ++position;
  }
}

Program program_from(const std::string& source, const std::vector<TextTemplate>& more_options,
                     const Spec& spec, const Bindings& scope, const Job& job, int arch) {
  Program program{source, spec.files, macros(spec, scope), {}, {}, {}, arch};
  program.compiler = spec.compiler;
  for (const std::vector<TextTemplate>* options : {&spec.options, &more_options}) {
    for (const TextTemplate& option : *options) {
      const std::string text(trimmed(option.expand(scope)));
      if (!text.empty()) program.options.push_back(text);
    }
  }
  for (const Step* step : job.steps()) add_step(program, *step, job);
  // Code in a file of its own is passed its arrays, and need not declare the kernel's symbols.
  for (const Buffer& buffer : job.buffers) {
    if (!buffer.symbol.empty() && source == spec.source) add_once(program.symbols, buffer.symbol);
  }
  return program;
}

}  // namespace

bool StructLayout::covers(const StructArgument& passed) const {
  return std::ranges::all_of(passed.members,
                             [&](const auto& member) { return members.contains(member.path); });
}

const StructLayout* CompiledKernel::layout_of(std::size_t argument) const {
  const auto found = std::ranges::find(layouts, argument, &StructLayout::argument);
  return found != layouts.end() ? &*found : nullptr;
}

std::vector<std::int64_t> CompiledKernel::member_offsets(std::size_t argument,
                                                         const StructArgument& passed) const {
  const StructLayout* layout = layout_of(argument);
  const bool is_compilers = layout != nullptr && layout->covers(passed);
  return transformed(passed.members, [&](const auto& member) {
    return is_compilers ? layout->members.at(member.path).offset : member.offset;
  });
}

Program make_program(const Spec& spec, const Bindings& scope, const Job& job, int arch) {
  Program program = program_from(spec.source, {}, spec, scope, job, arch);
  if (spec.source_rule) program.files[spec.source] = spec.source_rule(scope);
  return program;
}

Program make_reference_program(const Spec& spec, const Bindings& scope, const Job& job, int arch) {
  return program_from(spec.reference.source, spec.reference.options, spec, scope, job, arch);
}

Program make_baseline_program(const Spec& spec, const Baseline& baseline, const Bindings& scope,
                              const Job& job, int arch) {
  return program_from(baseline.source, baseline.options, spec, scope, job, arch);
}

Resources resources_of(const Job& job, const Image& image) {
  Resources most;
  for (const Step& step : job.timed) {
    if (step.kind == LaunchKind::Memset) continue;
    const Resources& used = image.kernels.at(step.kernel).resources;
    most.registers = std::max(most.registers, used.registers);
    most.spill_bytes = std::max(most.spill_bytes, used.spill_bytes);
    most.shared_bytes = std::max(most.shared_bytes, used.shared_bytes + static_cast<int>(step.shared_bytes));
  }
  return most;
}

}  // namespace warptune
