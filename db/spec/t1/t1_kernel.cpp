#include <fmt/core.h>

#include <algorithm>

#include "db/spec/format/source_scan.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/format/spec_reader.hpp"
#include "db/spec/t1/t1_reader.hpp"

namespace warptune {
namespace {

constexpr auto axis_names = spec_keys::words("X", "Y", "Z");

/// Escapes the braces in `text`, so that it expands to itself as a TextTemplate.
std::string with_plain_braces(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return escaped;
}

/// Returns whether an option is one that only nvcc accepts, or one that would tie the code to one GPU.
bool is_ignored_option(std::string_view option) {
  constexpr auto starts =
      spec_keys::words("-O0", "-O1", "-O2", "-O3", "-Xcompiler", "--compiler-options", "-ccbin", "-arch",
                       "--gpu-architecture", "-gencode", "--generate-code");
  return std::ranges::any_of(starts, [&](std::string_view start) { return option.starts_with(start); });
}

void read_t1_options(const Field& kernel, SourceGatherer& sources, T1Context& context) {
  const auto options = sources.take_options(kernel.items_of("CompilerOptions"));
  for (std::size_t i = 0; i < options.size(); ++i) {
    const auto& [field, text] = options[i];
    if (!is_ignored_option(text)) {
      context.spec.options.emplace_back(with_plain_braces(text));
      continue;
    }
    const bool value_follows = !text.starts_with("-O") && text.find_first_of("= ") == std::string::npos;
    i += value_follows ? 1 : 0;
    context.note(
        fmt::format("{}: '{}' is left out; the code is optimised for the GPU in use", field.place(), text));
  }
}

/// Reads the kernel's name. A parameter among its template arguments, as in "scale<TILE>", expands to its
/// value.
TextTemplate t1_kernel_name(const Field& field, const SourceGatherer& sources, Spec& spec) {
  const std::string name = with_plain_braces(field.text());
  std::string text;
  const char* copied = name.data();
  for (const SourceToken& token : scan_source(name).code) {
    const auto parameter = std::ranges::find(spec.parameters, token.text, &Parameter::name);
    if (parameter == spec.parameters.end()) continue;
    parameter->macro = !sources.is_template_parameter(parameter->name);
    text.append(copied, token.text.data()).append("{" + parameter->name + "}");
    copied = token.text.data() + token.text.size();
  }
  return TextTemplate{text.append(copied, name.data() + name.size()), field.place()};
}

std::array<Expression, 3> t1_extent(const Field& field, const T1Context& context) {
  field.allow_only(axis_names);
  std::array<Expression, 3> extent;
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    const auto size = field.find(axis_names[axis]);
    extent[axis] = size ? context.read(*size) : Expression{"1"};
    check_constant_integer(extent[axis], 1);
  }
  return extent;
}

Expression blocks_over(const Expression& size, std::string_view divisor) {
  return {fmt::format("ceil_div({}, {})", size.text(), divisor), {}, size.place()};
}

std::array<Expression, 3> t1_grid(const Field& kernel, const std::array<Expression, 3>& block,
                                  const T1Context& context) {
  std::array<std::string, 3> divisors;
  for (std::size_t axis = 0; axis < divisors.size(); ++axis) {
    for (const Field& factor : kernel.items_of(fmt::format("GridDiv{}", axis_names[axis]))) {
      divisors[axis] +=
          fmt::format("{}({})", divisors[axis].empty() ? "" : " * ", context.read(factor).text());
    }
  }
  std::array<Expression, 3> grid;
  const std::vector<Field> problem = kernel.items_of("ProblemSize");
  // Divisors take precedence over GlobalSize, which in files with both is often left over from another
  // kernel.
  if (!problem.empty() && (divisors != decltype(divisors){} || !kernel.find("GlobalSize"))) {
    for (std::size_t axis = 0; axis < std::min(problem.size(), grid.size()); ++axis) {
      grid[axis] = blocks_over(context.read(problem[axis]),
                               divisors[axis].empty() ? block[axis].text() : divisors[axis]);
    }
    return grid;
  }
  grid = t1_extent(kernel.at("GlobalSize"), context);
  const auto type = kernel.find("GlobalSizeType");
  if (type && type->choice(spec_keys::words("OpenCL", "CUDA", "Vulkan")) == 0) {
    for (std::size_t axis = 0; axis < grid.size(); ++axis)
      grid[axis] = blocks_over(grid[axis], block[axis].text());
  }
  return grid;
}

/// Defines the macros that Kernel Tuner always defines, because kernels that were written for it rely on
/// them.
void add_kernel_tuner_macros(const Launch& launch, const SourceGatherer& sources, Spec& spec) {
  const auto define = [&](const std::string& name, const Expression& value) {
    const auto mentions = [&](const auto& file) { return file.second.find(name) != std::string::npos; };
    if (std::ranges::count(spec.parameters, name, &Parameter::name) > 0 || sources.overriding_define(name))
      return;
    if (std::ranges::any_of(spec.files, mentions)) spec.defines.push_back({name, value});
  };
  define("kernel_tuner", Expression{"1"});
  if (std::ranges::count(spec.parameters, "block_size_x", &Parameter::name) == 0) return;
  define("block_size_y", launch.block[1]);
  define("block_size_z", launch.block[2]);
}

}  // namespace

void read_t1_kernel(const Field& kernel, const SpecFolder& folder, T1Context& context) {
  kernel.refuse_misspelled(spec_keys::words(
      "Language", "KernelName", "KernelFile", "CompilerOptions", "LocalSize", "GlobalSize", "GlobalSizeType",
      "ProblemSize", "GridDivX", "GridDivY", "GridDivZ", "SharedMemory", "Arguments", "ReferenceArguments"));
  const std::string language = kernel.text_or("Language", "CUDA");
  if (language != "CUDA" && language != "cuda")
    throw InputError(fmt::format("its language is {}, and only CUDA is supported", language));

  Spec& spec = context.spec;
  SourceGatherer sources{folder};
  read_t1_options(kernel, sources, context);
  // The parent folder is searched too, because published collections keep their T1 files below the sources.
  spec.source = sources.add_source(kernel.at("KernelFile"), "..");
  spec.files = sources.take_files();

  Launch launch{.kernel = t1_kernel_name(kernel.at("KernelName"), sources, spec)};
  launch.block = t1_extent(kernel.at("LocalSize"), context);
  launch.grid = t1_grid(kernel, launch.block, context);
  if (const auto bytes = kernel.find("SharedMemory")) {
    launch.shared_bytes = context.read(*bytes);
    check_constant_integer(launch.shared_bytes, 0);
  }
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.macro) check_macro_is_free(kernel.at("KernelFile"), parameter, sources);
  }
  add_kernel_tuner_macros(launch, sources, spec);
  read_t1_arguments(kernel, sources, context, launch);
  spec.launches = {std::move(launch)};
}

}  // namespace warptune
