#include "tuner/compile/nvrtc/questions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "db/base/words.hpp"
#include "tuner/compile/nvrtc/compiler_output.hpp"
#include "tuner/compile/nvrtc/embedded_headers.hpp"

namespace warptune {
namespace {

std::string question(std::string_view type) { return fmt::format("{}<{} >", signature_template, type); }
std::string types_question(const std::string& kernel) {
  return question(fmt::format("decltype({})", kernel));
}

std::string sizes_question(const std::string& kernel) {
  return question(fmt::format("warptune_callable<decltype({})>::warptune_sizes", kernel));
}

/// Any other text could not name a member, and would not compile.
bool is_member_path(std::string_view path) {
  const auto is_step = [](std::string_view step) {
    const std::string_view index = step.substr(std::min(step.find('['), step.size()));
    return is_c_identifier(step.substr(0, step.size() - index.size())) &&
           index.find_first_not_of("[]0123456789") == std::string_view::npos;
  };
  return !path.empty() && std::ranges::all_of(split_trimmed(path, '.'), is_step);
}

/// The answer has the struct's size, and then each member's offset, size and type.
std::string layout_question(const Program& program, std::size_t index) {
  const LayoutQuestion& asked = program.layouts[index];
  const std::string item =
      fmt::format("warptune_callable<decltype({})>::warptune_item_at<{}>", asked.kernel, asked.argument);
  std::string list = fmt::format("warptune_size<{} >::warptune_number", item);
  for (std::size_t i = 0; i < asked.paths.size(); ++i) {
    for (const char* part : {"offset", "bytes", "type"})
      list += fmt::format(", warptune_member_{}_{}<{} >::warptune_{}", index, i, item, part);
  }
  return question("void(" + list + ")");
}

/// Reads a number from the type that stands for it, which is "warptune_count<N>".
std::int64_t number_in(std::string_view type) {
  std::int64_t number = -1;
  std::from_chars(type.data() + type.find('<') + 1, type.data() + type.size(), number);
  return number;
}

void add_layout(const CompilerOutput& output, const Program& program, std::size_t index, Image& image) {
  const LayoutQuestion& asked = program.layouts[index];
  const std::vector<std::string> answers = argument_types(output.lowered(layout_question(program, index)));
  if (answers.size() != 1 + 3 * asked.paths.size()) return;
  StructLayout layout{asked.argument, number_in(answers[0])};
  for (std::size_t i = 0; i < asked.paths.size(); ++i) {
    const std::string& wrapped = answers[3 * i + 3];
    const std::size_t start = wrapped.find('<') + 1;
    const StructLayout::Member member{
        number_in(answers[3 * i + 1]), number_in(answers[3 * i + 2]),
        std::string(trimmed(wrapped.substr(start, wrapped.size() - start - 1)))};
    if (member.offset >= 0) layout.members[asked.paths[i]] = member;
  }
  image.kernels.at(asked.kernel).layouts.push_back(std::move(layout));
}

/// A library finds its kernels and functions by itself, through the accessors that nvcc_compile.cpp adds.
void add_library_entries(const CompilerOutput& output, const Program& program, Image& image) {
  for (const std::vector<std::string>* names : {&program.kernels, &program.functions}) {
    const bool are_functions = names == &program.functions;
    for (std::size_t i = 0; i < names->size(); ++i) {
      CompiledKernel& entry = image.kernels[(*names)[i]];
      entry.lowered_name = fmt::format("warptune_{}_{}", are_functions ? "function" : "kernel", i);
      for (const std::string& size : argument_types(output.lowered(sizes_question((*names)[i]))))
        entry.argument_bytes.push_back(static_cast<int>(number_in(size)));
      entry.argument_types = argument_types(output.lowered(types_question((*names)[i])));
      if (are_functions && !entry.argument_bytes.empty()) entry.argument_bytes.pop_back();
      entry.argument_types.resize(entry.argument_bytes.size());
      // A function takes a struct by reference in the same way as by value.
      for (std::string& type : entry.argument_types) {
        if (are_functions && type.ends_with('&')) type.pop_back();
      }
      entry.resources = largest_resources(output.log);
    }
  }
  for (std::size_t i = 0; i < program.symbols.size(); ++i)
    image.symbols[program.symbols[i]] = fmt::format("warptune_symbol_{}", i);
}

}  // namespace

std::string question_declarations(const Program& program) {
  std::string text =
      program.compiler == Compiler::Nvrtc
          ? fmt::format("template <class> __global__ void {}();\n", signature_template)
          : fmt::format("template <class> __device__ __noinline__ void {}() {{}}\n", signature_template);
  if (!program.layouts.empty() || !program.functions.empty()) text += embedded_header("warptune/questions.h");
  for (std::size_t index = 0; index < program.layouts.size(); ++index) {
    const std::vector<std::string>& paths = program.layouts[index].paths;
    for (std::size_t i = 0; i < paths.size(); ++i)
      text += fmt::format("WARPTUNE_MEMBER(warptune_member_{}_{}, {})\n", index, i,
                          is_member_path(paths[i]) ? paths[i] : "warptune_none");
  }
  return text;
}

std::vector<std::string> questions_about(const Program& program) {
  std::vector<std::string> questions;
  for (const std::vector<std::string>* names : {&program.kernels, &program.functions}) {
    for (const std::string& name : *names) {
      questions.push_back(types_question(name));
      if (!program.functions.empty()) questions.push_back(sizes_question(name));
    }
  }
  for (std::size_t i = 0; i < program.layouts.size(); ++i) questions.push_back(layout_question(program, i));
  return questions;
}

Compiled image_from(const CompilerOutput& output, const Program& program) {
  Image image{.cubin = output.code, .is_library = !program.functions.empty()};
  if (image.cubin.empty()) return {std::nullopt, "these options give no machine code; leave out -dlto"};
  if (image.is_library) {
    add_library_entries(output, program, image);
  } else {
    for (const std::string& kernel : program.kernels) {
      const std::string lowered = output.lowered(kernel);
      const auto arguments = argument_bytes(output.ptx, lowered);
      if (!arguments)
        return {std::nullopt, fmt::format("{}: {} is not a __global__ function", program.source, kernel)};
      std::vector<std::string> types = argument_types(output.lowered(types_question(kernel)));
      if (types.size() != arguments->size()) types.clear();
      image.kernels[kernel] = {lowered, *arguments, std::move(types),
                               reported_resources(output.log, lowered)};
    }
    for (const std::string& symbol : program.symbols) image.symbols[symbol] = output.lowered('&' + symbol);
  }
  for (std::size_t i = 0; i < program.layouts.size(); ++i) add_layout(output, program, i, image);
  return {std::move(image), ""};
}

}  // namespace warptune
