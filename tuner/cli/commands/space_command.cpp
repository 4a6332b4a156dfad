#include "db/space/space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/base/words.hpp"
#include "db/spec/job.hpp"
#include "db/spec/load/load.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

struct SpaceOptions : CommonOptions {
  std::vector<std::string> kernel;  ///< Exactly one name or spec file.
  std::optional<std::string> size;
  Bindings pins;
  int arch = 90;
  std::size_t listed = 0;  ///< The number of candidates to print.
};

struct SpaceSummary {
  Spec spec;
  Gpu gpu;
  Problem problem;
  Space space;
  std::vector<Config> shown;
};

/// Returns the number of combinations as an integer, or as a float if it needs more than 64 bits.
Json cartesian_json(const Space& space) {
  std::uint64_t product = 1;
  for (const Axis& axis : space.axes()) {
    if (__builtin_mul_overflow(product, axis.values.size(), &product)) return space.cartesian();
  }
  return product;
}

SpaceSummary summarize_space(const SpaceOptions& options) {
  Spec spec = load_spec(options.kernel.front(), print_message);
  const Gpu gpu = typical_gpu(options.arch);
  const Problem problem = options.size ? parse_problem(*options.size, spec) : typical_sizes(spec).front();
  const Space space{spec, gpu, problem, checked_pins(spec, options.pins)};

  if (options.listed > 0 && !space.listed())
    throw InputError("this space is too large to list; narrow it with --where");
  std::vector<Config> shown;
  for (std::size_t i = 0; i < options.listed && i < space.size(); ++i)
    shown.push_back(space.config(space.at(i)));
  return {std::move(spec), gpu, problem, space, std::move(shown)};
}

void print_space_json(const SpaceSummary& summary) {
  const auto& [spec, gpu, problem, space, shown] = summary;
  Json parameters = Json::object();
  for (const Axis& axis : space.axes()) {
    Json& values = parameters[axis.name];
    for (const Value& value : axis.values)
      std::visit([&](const auto& each) { values.push_back(each); }, value);
  }
  Json json{{"kernel", spec.name},
            {"problem", to_text(problem)},
            {"arch", gpu.name},
            {"cartesian", cartesian_json(space)},
            {"valid", count_json(space.valid())},
            {"exact", space.listed()},
            {"parameters", parameters},
            {"default", json_of(default_config(spec))},
            {"constraints", Json::array()},
            {"unsupported", spec.unsupported.empty() ? Json() : Json(spec.unsupported)}};
  for (const Expression& constraint : spec.constraints) json["constraints"].push_back(constraint.text());
  for (const Config& config : shown) json["configs"].push_back(json_of(config));
  print_json(json);
}

std::string values_text(const std::vector<Value>& values) {
  constexpr std::size_t max_shown = 12;
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < std::min(values.size(), max_shown); ++i) texts.push_back(to_text(values[i]));
  if (values.size() > max_shown)
    texts.back() = fmt::format("..., {} ({} values)", to_text(values.back()), values.size());
  return joined(texts);
}

void print_space_text(const SpaceSummary& summary) {
  const auto& [spec, gpu, problem, space, shown] = summary;
  const std::string size = to_text(problem);
  print_line(fmt::format("{}{} on {}\n", spec.name, size.empty() ? "" : " at " + size, gpu.name));
  const Config defaults = default_config(spec);
  Table table{{"parameter", "default", "values"}};
  for (const Axis& axis : space.axes())
    table.add({axis.name, to_text(*defaults.find(axis.name)), values_text(axis.values)});
  table.print();
  const std::string valid =
      space.listed() ? std::to_string(space.size()) : fmt::format("about {:.2g}", space.valid());
  print_line(fmt::format("\n{} valid of {} combinations{}", valid, cartesian_json(space).dump(),
                         space.listed() ? "" : "; too many to list, so they are sampled"));
  for (const Config& config : shown) print_line(to_text(config));
}

ExitStatus run_space(const SpaceOptions& options) {
  const SpaceSummary summary = summarize_space(options);
  const Spec& spec = summary.spec;
  if (options.json) {
    print_space_json(summary);
  } else {
    print_space_text(summary);
  }
  if (!spec.unsupported.empty()) {
    print_message(fmt::format("{} cannot be tuned: {}", spec.name, spec.unsupported));
  } else if (const auto rule =
                 broken_rule(spec, make_scope(spec, summary.gpu, summary.problem, default_config(spec)))) {
    print_message(fmt::format("the default configuration is not in this space: {}", *rule));
  }
  return ExitStatus::Done;
}

}  // namespace

Subcommand space_command() {
  Subcommand command("space", "Show a kernel's parameters and count its candidates", R"(
Needs no GPU and compiles nothing. A space too large to list is sampled, and its count is an
estimate.

Examples:
  warptune space transpose --size 4096x4096,type=f16
  warptune space my.json --where TILE=32 --list 10)");
  SpaceOptions& options = command.bind(run_space);
  command.positionals("KERNEL|SPEC", options.kernel, 1, 1, "A built-in kernel's name, a spec or a T1 file");
  command.option("--size", "SIZE", options.size,
                 "The problem, such as 4096x2048 or rows=4096,type=f16 (default: the spec's first)");
  command.where_option(options.pins, "Hold a parameter at one value");
  command.option("--arch", "sm_NN", options.arch,
                 "The GPU architecture that constraints see (default: sm_90)", parse_arch_option);
  command.option("--list", "N", options.listed, "Also print the first N candidates", integer_at_least(1));
  return command;
}

}  // namespace warptune
