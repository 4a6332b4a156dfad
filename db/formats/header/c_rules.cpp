#include "db/formats/header/c_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"
#include "db/formats/header/c_expression.hpp"
#include "db/spec/job.hpp"

namespace warptune {
namespace {

/// Writes C code that makes the same checks as the tuner's legality check, for one configuration.
class RulesWriter {
 public:
  RulesWriter(const Spec& spec, const Run& run, const Config& config,
              const std::map<std::string, std::string>& variables)
      : spec_(spec),
        gpu_(run.gpu),
        constants_(constants_for(spec, run, config, variables)),
        c_(constants_, variables, spec.derived) {}

  std::string body() {
    for (const Parameter& parameter : spec_.parameters) {
      if (!same_value(*constants_.find(parameter.name), parameter.default_value))
        require(c_.truth(parameter.when));
    }
    for (const Expression& constraint : spec_.constraints) require(c_.truth(constraint));
    for (const Argument& argument : spec_.arguments) {
      if (argument.role == Role::Scalar) require_fit(argument);
    }
    for (const Launch& launch : spec_.setup) check_launch(launch, "0");
    for (const Launch& launch : spec_.launches) check_launch(launch, "choice");
    for (const Launch& launch : spec_.finish) check_launch(launch, "0");
    return c_.declarations() + statements_;
  }

 private:
  static Bindings constants_for(const Spec& spec, const Run& run, const Config& config,
                                const std::map<std::string, std::string>& variables) {
    Bindings constants = default_config(spec);
    for (const auto& [name, value] : config) constants.set(name, value);
    for (const auto& [name, value] : base_scope(run.gpu, run.problem)) {
      if (!variables.contains(name)) constants.set(name, value);
    }
    return constants;
  }

  void require(const std::string& test) {
    if (test != "1") statements_ += fmt::format("  if (!warptune_holds_({})) return 0;\n", test);
  }

  /// Requires that a scalar argument fits its integer type.
  void require_fit(const Argument& argument) {
    const auto type = argument.type.names().empty() ? parse_element_type(argument.type.text()) : std::nullopt;
    if (!type || argument.value.empty() || is_float(*type) || size_of(*type) == 8 ||
        !is_passed(argument.name))
      return;
    const std::string value = c_.integer(argument.value, 0);
    if (value.find_first_not_of("-0123456789") == std::string::npos) return;
    const std::int64_t range = std::int64_t{1} << (8 * size_of(*type));
    const std::int64_t lowest = name_of(*type).starts_with('u') ? 0 : -range / 2;
    statements_ +=
        fmt::format("  if ({0} < {1} || {0} > {2}) return 0;\n", value, lowest, lowest + range - 1);
  }

  bool is_passed(const std::string& argument) {
    for (const auto* launches : {&spec_.setup, &spec_.launches, &spec_.finish}) {
      for (const Launch& launch : *launches) {
        if (std::ranges::count(launch.arguments, argument) > 0 && c_.truth(launch.when) != "0") return true;
      }
    }
    return false;
  }

  /// The header lists the attributes by configuration, so they must be the same at every size.
  void require_whole_clusters(const Launch& launch, const std::string& when) {
    const auto constant = [&](const std::string& text) {
      if (text.find_first_not_of("-0123456789") != std::string::npos) throw CTranslator::Unsupported{};
      return text;
    };
    for (const Expression* flag : {&launch.cooperative, &launch.dependent, &launch.fit_grid})
      constant(c_.truth(*flag));
    constant(c_.integer(launch.carveout, -1));
    for (std::size_t axis = launch.fit_grid.empty() ? 0 : 1; axis < 3; ++axis) {
      if (const std::string size = constant(c_.integer(launch.cluster[axis], 1)); size != "1")
        statements_ += fmt::format("  if (warptune_holds_({}) && {} % {} != 0) return 0;\n", when,
                                   c_.integer(launch.grid[axis], 1), size);
    }
  }

  void check_launch(const Launch& launch, std::string_view destination) {
    const std::string when = c_.truth(launch.when);
    if (when == "0") return;
    if (launch.kind != LaunchKind::Kernel) return;
    require_whole_clusters(launch, when);
    std::vector<std::string> figures{c_.integer(launch.repeat, 1)};
    if (when != "1") figures[0] = fmt::format("warptune_if_({}, {}, 0)", when, figures[0]);
    for (const Expression& blocks : launch.grid) figures.push_back(c_.integer(blocks, 1));
    for (const Expression& threads : launch.block) figures.push_back(c_.integer(threads, 1));
    figures.push_back(c_.integer(launch.shared_bytes, 0));
    figures.push_back(std::to_string(gpu_.shared_bytes));
    statements_ += fmt::format(
        "  const warptune_int_ launch{0}[] = {{{1}}};\n  if (!warptune_launch_({2}, launch{0})) return 0;\n",
        ++launches_, joined(figures), destination);
  }

  const Spec& spec_;
  const Gpu& gpu_;
  Bindings constants_;
  CTranslator c_;
  std::string statements_;
  int launches_ = 0;
};

}  // namespace

Job timed_job(const Spec& spec, const Run& run, const Config& config) {
  return make_job(spec, make_scope(spec, run.gpu, run.problem, completed(spec, config).value_or(config)));
}

CRules c_rules(const Spec* spec, const Run& run, const Config& config) {
  std::map<std::string, std::string> variables{{"gpu_sms", "sms"}};
  std::string size_test;
  for (std::size_t i = 0; const auto& [name, extent] : run.problem.dimensions) {
    variables[name] = fmt::format("size[{}]", i++);
    size_test += fmt::format("  if ({} != {}) return 0;\n", variables[name], extent);
  }
  if (spec == nullptr || lacks_rule(*spec)) return {size_test};
  try {
    return {RulesWriter(*spec, run, config, variables).body(), true};
  } catch (const CTranslator::Unsupported&) {
    const Job job = timed_job(*spec, run, config);
    const Step* first = job.first_kernel();
    if (first == nullptr) return {size_test};
    const Step& step = *first;
    return {size_test +
            fmt::format("  const warptune_int_ launch[] = {{1, {}, {}, {}, {}, {}, {}, {}, {}}};\n"
                        "  if (!warptune_launch_(choice, launch)) return 0;\n",
                        step.grid[0], step.grid[1], step.grid[2], step.block[0], step.block[1], step.block[2],
                        step.shared_bytes, run.gpu.shared_bytes)};
  }
}

}  // namespace warptune
