#include "db/spec/starter/starter_parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "db/base/error.hpp"
#include "db/base/letter_case.hpp"
#include "db/base/precondition.hpp"
#include "db/base/transformed.hpp"
#include "db/base/words.hpp"
#include "db/spec/job.hpp"

namespace warptune {
namespace {

/// Returns whether the name contains any of the parts, ignoring case. To match only at the start or the end,
/// callers put ^ before or $ after both the name and the part.
template <class... Parts>
bool has_any(const std::string& name, Parts... parts) {
  const std::string lower = lower_case(name);
  return ((lower.find(parts) != std::string::npos) || ...);
}

bool names_second_axis(const std::string& name) {
  return has_any(name + "$", "y$", "rows$", "height$", "_h$");
}

/// Returns whether the name is in capitals and is not one that CUDA or C defines.
bool looks_like_own_macro(const std::string& name) {
  const bool capitals = std::ranges::none_of(name, [](unsigned char c) { return std::islower(c) != 0; });
  return capitals && !has_any("^" + name + "$", "^_", "^cuda", "^m_", "_max$", "_min$", "_epsilon$", "^null$",
                              "^nan$", "^infinity$");
}

bool names_a_setting(const std::string& name) {
  return has_any(name, "block_", "blocksize", "tile", "unroll", "threads", "items", "per_thread",
                 "vector_") ||
         has_any("^" + name + "$", "^block$", "^vec$");
}

bool is_small(std::optional<std::int64_t> value) { return value && *value >= 0 && *value <= 1 << 20; }

}  // namespace

StarterParameters::StarterParameters(const SourceOutline& outline, const KernelOutline& kernel,
                                     std::vector<std::string>& advice)
    : outline_(outline), kernel_(kernel), advice_(advice) {
  for (const auto& entry : base_scope({}, {})) taken_.insert(entry.first);
  add_macros();
  launched_ = kernel_.name + template_arguments();
}

std::string StarterParameters::unique_name(std::string wanted) {
  if (!is_expression_name(wanted + "_")) wanted = "value";
  while (!is_expression_name(wanted) || !taken_.insert(wanted).second) wanted += "_";
  return wanted;
}

std::optional<std::string> StarterParameters::attribute(const std::string& name, std::size_t position) const {
  const auto found = kernel_.attributes.find(name);
  if (found == kernel_.attributes.end() || position >= found->second.size()) return std::nullopt;
  std::string text = without_integer_suffixes(found->second[position]);
  try {
    const std::vector<std::string> names = Expression{text}.names();
    const auto is_tuned = [&](const std::string& each) { return usual_.contains(each); };
    // A division of integers means another thing in C.
    if (!names.empty() && std::ranges::all_of(names, is_tuned) && text.find('/') == std::string::npos)
      return text;
  } catch (const InputError&) {
    return std::nullopt;
  }
  const auto number = integer_in(outline_, text);
  return number > 0 ? std::optional(std::to_string(*number)) : std::nullopt;
}

void StarterParameters::add_parameter(const std::string& name, std::optional<std::int64_t> given,
                                      std::string_view more_keys) {
  const bool sizes_block = has_any(name, "block", "threads") && !has_any(name, "blocks");
  const bool sizes_tile =
      sizes_block || has_any("^" + name + "$", "^tile$", "^tile_size$", "tile_dim", "tile_width");
  // A name like Kernel Tuner's tile_size_x counts one thread's outputs, while TILE_M counts a block's.
  const bool is_tile_side = name.starts_with("TILE") && !name.starts_with("TILE_SIZE_");
  const std::int64_t usual = given.value_or(sizes_tile && !uses_second_axis("threadIdx") ? 256
                                            : sizes_tile || is_tile_side                 ? 16
                                                                                         : 1);
  std::string values = fmt::format("{}, {}, {}, {}", usual, usual + 1, usual + 2, usual + 3);
  if (usual == 0 || (usual == 1 && has_any("^" + name, "^use", "^is_", "^enable", "^with"))) {
    values = "0, 1";
  } else if (usual == 1) {
    values = "1, 2, 4, 8";
  } else if (usual % 2 == 0) {
    values = fmt::format("{}{}, {}, {}", usual % 4 == 0 && usual >= 128 ? fmt::format("{}, ", usual / 4) : "",
                         usual / 2, usual, usual * 2);
  }
  parameters_.push_back(
      fmt::format(R"({}: {{"values": [{}], "default": {}{}}})", to_json(name), values, usual, more_keys));
  usual_.emplace(name, usual);
  if (sizes_block) block_sizes_.push_back(name);
  if (sizes_tile && !sizes_block) tile_ = name;
}

void StarterParameters::add_macros() {
  constexpr std::size_t max_parameters = 64;
  std::vector<std::string> fixed, missing;
  for (const MacroOutline& macro : outline_.macros) {
    const auto value = integer_in(outline_, macro.replacement, 0);
    const bool sizes_symbol = std::ranges::any_of(outline_.constants, [&](const Declaration& constant) {
      return joined(constant.extents).find(macro.name) != std::string::npos;
    });
    const bool is_setting =
        is_small(value) && !sizes_symbol && !has_any(macro.name, "radius", "filter", "mask");
    const bool is_tuned = is_setting && (macro.overridable || names_a_setting(macro.name));
    if (is_tuned && parameters_.size() < max_parameters && unique_name(macro.name) == macro.name) {
      add_parameter(macro.name, value, macro.overridable ? "" : R"(, "override": true)");
    } else if (!macro.overridable) {
      if (is_setting) fixed.push_back(macro.name);
    } else if (macro.for_kernel_tuner && is_expression_name(macro.name) && defines_.size() < max_parameters) {
      defines_.push_back(
          fmt::format("{}: {}", to_json(macro.name), to_json(literal_text(macro.replacement))));
    }
  }
  // A source that tests the macro kernel_tuner uses its own values unless that macro is defined.
  if (std::ranges::any_of(outline_.macros, &MacroOutline::for_kernel_tuner))
    defines_.emplace_back(R"("kernel_tuner": 1)");
  for (const std::string& name : outline_.undeclared) {
    if (names_a_setting(name) && parameters_.size() < max_parameters && unique_name(name) == name) {
      add_parameter(name, {}, "");
    } else if (looks_like_own_macro(name)) {
      missing.push_back(name);
    }
  }
  if (!missing.empty()) {
    advice_.push_back(
        fmt::format(R"(the source uses {} without a definition; "parameters" or "defines" can give one)",
                    joined(missing)));
  }
  if (!fixed.empty())
    advice_.push_back(
        fmt::format(R"(to tune {}, list each under "parameters" with "override": true)", joined(fixed)));
}

std::string StarterParameters::template_arguments() {
  std::vector<std::string> arguments;
  for (const Declaration& parameter : kernel_.template_parameters) {
    const std::string name = unique_name(parameter.name.empty() ? "T" : parameter.name);
    const bool is_type = parameter.type == "typename" || parameter.type == "class";
    const bool is_understood =
        is_type ? parse_element_type(parameter.initializer).has_value()
                : parameter.type == "bool" || is_small(integer_in(outline_, parameter.initializer));
    if (parameter.seen && !is_understood) {
      arguments.push_back(parameter.initializer);
      continue;
    }
    if (is_type) {
      labels_.push_back(
          fmt::format(R"({}: ["{}"])", to_json(name),
                      name_of(parse_element_type(parameter.initializer).value_or(ElementType::F32))));
      type_labels_.emplace(parameter.name, name);
      arguments.push_back(fmt::format("{{ctype({})}}", name));
      continue;
    }
    arguments.push_back("{" + name + "}");
    if (parameter.type == "bool") {
      parameters_.push_back(fmt::format(R"({}: {{"values": [false, true], "default": {}, "macro": false}})",
                                        to_json(name), parameter.initializer == "true"));
    } else {
      const auto given = integer_in(outline_, parameter.initializer);
      add_parameter(name, is_small(given) ? given : std::nullopt, R"(, "macro": false)");
    }
  }
  return arguments.empty() ? "" : "<" + joined(arguments) + ">";
}

bool StarterParameters::uses_second_axis(const std::string& variable) const {
  return kernel_.uses.contains(variable + ".y");
}

std::string StarterParameters::block_size(bool second) {
  const auto named = std::ranges::find(block_sizes_, second, names_second_axis);
  if (named != block_sizes_.end()) return *named;
  const bool is_wide = !block_sizes_.empty() && usual_.at(block_sizes_[0]) > 32;
  const bool square =
      !block_sizes_.empty() && !has_any(block_sizes_[0] + "$", "x$") && !names_second_axis(block_sizes_[0]);
  if (square && !is_wide) return block_sizes_[0];
  if (!tile_.empty() && !kernel_.uses.contains("blockDim") && !is_wide) return tile_;
  const bool is_flat = !uses_second_axis("threadIdx");
  if (const auto bound = attribute("__launch_bounds__", 0); bound && is_flat) return *bound;
  const std::string name = unique_name(is_flat ? "THREADS" : second ? "THREADS_Y" : "THREADS_X");
  parameters_.push_back(fmt::format(R"({}: {{"values": {}, "macro": false}})", to_json(name),
                                    is_flat   ? R"([64, 128, 256, 512, 1024], "default": 256)"
                                    : !second ? R"([16, 32, 64, 128], "default": 32)"
                                    : is_wide ? R"([1, 2, 4], "default": 1)"
                                              : R"([2, 4, 8, 16, 32], "default": 8)"));
  return name;
}

std::pair<std::string, std::string> width_and_height(const std::vector<std::string>& dimensions) {
  precondition(!dimensions.empty(), "the problem has a dimension");
  // (width, height) and (nx, ny) name the fast axis first; (rows, cols) and (m, n) name it second.
  const std::size_t other = dimensions.size() > 1 ? 1 : 0;
  const std::size_t across =
      names_second_axis(dimensions[other]) || lower_case(dimensions[other]) == "h" ? 0 : other;
  return {dimensions[across], dimensions[other - across]};
}

StarterParameters::LaunchShape StarterParameters::geometry(const std::vector<std::string>& dimensions) {
  std::vector<std::string> block{block_size(false)};
  if (uses_second_axis("threadIdx")) block.push_back(block_size(true));
  std::vector<std::string> grid{fmt::format("ceil_div({}, {})", joined(dimensions, " * "), block[0])};
  if (uses_second_axis("threadIdx") || uses_second_axis("blockIdx")) {
    const auto [width, height] = width_and_height(dimensions);
    const bool tiled = !tile_.empty() && !kernel_.uses.contains("blockDim");
    grid = {fmt::format("ceil_div({}, {})", width, tiled ? tile_ : block[0]),
            tiled || block.size() > 1 ? fmt::format("ceil_div({}, {})", height, tiled ? tile_ : block[1])
                                      : fmt::format("min({}, 65535)", height)};
  }
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (const auto cluster = attribute("__cluster_dims__", axis); cluster && cluster != "1")
      grid[axis] = fmt::format("round_up({}, {})", grid[axis], *cluster);
  }
  return {grid, block};
}

std::string StarterParameters::seen_block_size(std::size_t axis, std::int64_t threads, bool is_flat) {
  const auto has_value = [&](const std::string& name) {
    return usual_.contains(name) && usual_.at(name) == threads;
  };
  for (const bool must_name_axis : {true, false}) {
    for (const std::string& name : block_sizes_) {
      if (has_value(name) && (!must_name_axis || names_second_axis(name) == (axis == 1))) return name;
    }
  }
  if (has_value(tile_)) return tile_;
  // Only a kernel that reads blockDim can be launched with another block.
  if (threads == 1 || !kernel_.uses.contains("blockDim")) return std::to_string(threads);
  const std::string name = unique_name(is_flat ? "THREADS" : std::string("THREADS_") + "XYZ"[axis]);
  add_parameter(name, threads, R"(, "macro": false)");
  block_sizes_.pop_back();
  return name;
}

StarterParameters::LaunchShape StarterParameters::geometry(const NamedIntegers& sizes,
                                                           const SeenLaunch& seen) {
  const auto used_axes = [](const std::array<std::int64_t, 3>& extent) -> std::size_t {
    return extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1;
  };
  LaunchShape shape;
  for (std::size_t axis = 0; axis < used_axes(seen.block); ++axis)
    shape.block.push_back(seen_block_size(axis, seen.block[axis], used_axes(seen.block) == 1));
  for (std::size_t axis = 0; axis < used_axes(seen.grid); ++axis) {
    NamedIntegers divisors, dimensions = sizes;
    if (axis < shape.block.size()) divisors.emplace_back(shape.block[axis], seen.block[axis]);
    for (const auto& [name, value] : usual_) {
      if (value > 1 && std::ranges::count(shape.block, name) == 0) divisors.emplace_back(name, value);
    }
    // Where two dimensions fit, as in a square, their names decide.
    if (sizes.size() > 1 && used_axes(seen.grid) > 1 && axis < 2) {
      const auto sides = width_and_height(transformed(sizes, &NamedIntegers::value_type::first));
      std::ranges::stable_partition(dimensions, [&](const auto& each) {
        return each.first == (axis == 0 ? sides.first : sides.second);
      });
    }
    shape.grid.push_back(as_grid(seen.grid[axis], dimensions, divisors));
  }
  return shape;
}

}  // namespace warptune
