#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/base/transformed.hpp"
#include "db/base/words.hpp"
#include "db/spec/format/data_path.hpp"
#include "db/spec/format/source_scan.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/format/spec_reader.hpp"
#include "db/spec/t1/t1_reader.hpp"

namespace warptune {
namespace {

constexpr auto axis_names = spec_keys::words("X", "Y", "Z");

/// Reads the kernel's name. A parameter among its template arguments, as in "scale<TILE>", expands to its
/// value.
TextTemplate t1_kernel_name(const Field& kernel, const SourceGatherer& sources, Spec& spec) {
  const Field field = kernel.at("KernelName");
  const std::vector<std::string> types = transformed(kernel.items_of("KernelTypeNames"), &Field::text);
  const bool needs_types = !types.empty() && field.text().find('<') == std::string::npos;
  const std::string name = with_doubled_braces(field.text() + (needs_types ? "<" + joined(types) + ">" : ""));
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
  // Kernel Tuner ignores GlobalSize, so in files that have both it is often left over from another kernel.
  if (!problem.empty()) {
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

/// Returns the names that the sources use, but do not declare as a variable or a parameter. A macro would
/// break such a declaration, which is recognised by the type before its name.
std::set<std::string_view> undeclared_names(const Spec& spec) {
  constexpr auto before_a_value = spec_keys::words("return", "case", "else", "do");
  std::set<std::string_view> names, declared;
  for (const auto& [path, text] : spec.files) {
    const auto [code, directives] = scan_source(text);
    for (std::size_t i = 1; i < code.size(); ++i) {
      const bool follows_type =
          code[i - 1].is_identifier() && std::ranges::count(before_a_value, code[i - 1].text) == 0;
      (follows_type ? declared : names).insert(code[i].text);
    }
    for (const Directive& directive : directives) {
      for (const SourceToken& token : directive.operands) names.insert(token.text);
    }
  }
  std::erase_if(names, [&](std::string_view name) { return declared.contains(name); });
  return names;
}

/// Defines the macros that Kernel Tuner and BAT always define, because kernels that were written for them
/// rely on those. A name that the sources define by themselves is left alone.
void add_implied_macros(const Launch& launch, const SourceGatherer& sources, T1Context& context) {
  Spec& spec = context.spec;
  const auto define_if = [&](bool is_used, const std::string& name, const Expression& value) {
    if (is_used && std::ranges::count(spec.parameters, name, &Parameter::name) == 0 &&
        std::ranges::count(spec.defines, name, &NamedExpression::name) == 0 &&
        !sources.overriding_define(name))
      spec.defines.push_back({name, value.empty() ? Expression{"1"} : value});
  };
  const auto define = [&](const std::string& name, const Expression& value) {
    const auto mentions = [&](const auto& file) { return file.second.find(name) != std::string::npos; };
    define_if(std::ranges::any_of(spec.files, mentions), name, value);
  };
  define("kernel_tuner", Expression{"1"});
  if (std::ranges::count(spec.parameters, "block_size_x", &Parameter::name) > 0) {
    define("block_size_y", launch.block[1]);
    define("block_size_z", launch.block[2]);
  }
  const std::set<std::string_view> undeclared = undeclared_names(spec);
  for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
    const std::string name = fmt::format("grid_size_{}", "xyz"[axis]);
    define_if(undeclared.contains(name), name, launch.grid[axis]);
  }
  for (const auto& [name, constant] : context.constants) {
    if (const Value* value = std::get_if<Value>(&constant); value != nullptr && is_c_identifier(name))
      define_if(undeclared.contains(name), name, Expression{literal_text(*value)});
  }
}

}  // namespace

void read_t1_kernel(const Field& kernel, const SpecFolder& folder, T1Context& context) {
  kernel.refuse_misspelled(spec_keys::words("Language", "KernelName", "KernelTypeNames", "KernelFile",
                                            "CompilerOptions", "LocalSize", "GlobalSize", "GlobalSizeType",
                                            "ProblemSize", "GridDivX", "GridDivY", "GridDivZ", "SharedMemory",
                                            "Arguments", "ReferenceArguments"));
  const std::string language = kernel.text_or("Language", "CUDA");
  if (language != "CUDA" && language != "cuda")
    kernel.at("Language").fail("its language is {}, and only CUDA is supported", language);

  Spec& spec = context.spec;
  SourceGatherer sources{folder};
  read_t1_options(kernel, sources, context);
  // The parent folder is searched too, because published collections keep their T1 files below the sources.
  spec.source = sources.add_source(kernel.at("KernelFile"), "..");
  spec.files = sources.take_files();

  Launch launch{.kernel = t1_kernel_name(kernel, sources, spec)};
  launch.block = t1_extent(kernel.at("LocalSize"), context);
  launch.grid = t1_grid(kernel, launch.block, context);
  if (const auto bytes = kernel.find("SharedMemory")) {
    launch.shared_bytes = context.read(*bytes);
    check_constant_integer(launch.shared_bytes, 0);
  }
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.macro) check_macro_is_free(kernel.at("KernelFile"), parameter, sources);
  }
  add_implied_macros(launch, sources, context);
  read_t1_arguments(kernel, sources, context, launch);
  spec.launches = {std::move(launch)};
}

}  // namespace warptune
