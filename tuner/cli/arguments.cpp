#include <fmt/core.h>

#include <array>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "tuner/cli/command.hpp"

namespace warptune {

namespace {

struct Unit {
  std::string_view suffix;
  double factor;
};

/// A number that is not negative, times the factor of the first unit that ends the text.
std::optional<double> quantity(std::string_view text, std::span<const Unit> units) {
  for (const auto& [suffix, factor] : units) {
    if (!text.ends_with(suffix)) continue;
    const Value value = parse_value(trimmed(text.substr(0, text.size() - suffix.size())));
    const auto number = std::holds_alternative<bool>(value) ? std::nullopt : as_number(value);
    return number && *number >= 0 ? std::optional(*number * factor) : std::nullopt;
  }
  return std::nullopt;
}

struct UntypedOptions : CommonOptions {
  Command command;
  std::vector<std::string> positionals;
  std::map<std::string, std::vector<std::string>> values;
  std::map<std::string, bool> flags;
};

ExitStatus run_untyped(const UntypedOptions& options) {
  Arguments arguments{options.positionals, {{"--db", {options.database}}}};
  for (const auto& [name, values] : options.values) {
    if (!values.empty()) arguments.options[name] = values;
  }
  for (const auto& [name, given] : options.flags) {
    if (given) arguments.options[name];
  }
  if (options.json) arguments.options["--json"];
  return options.command.run(arguments);
}

}  // namespace

Subcommand adapted(const Command& command) {
  Subcommand result(command.name, command.summary, command.details);
  UntypedOptions& options = result.bind(run_untyped);
  options.command = command;
  const Positional& words = command.positional;
  result.positionals(words.name.c_str(), options.positionals, words.at_least,
                     words.at_most < 0 ? Subcommand::unlimited : words.at_most, words.help.c_str());
  for (const auto& [name, value_name, help, kind] : command.options) {
    if (kind == Option::Kind::Flag) result.flag(name.c_str(), options.flags[name], help.c_str());
    if (kind == Option::Kind::Repeated)
      result.repeated_option(name.c_str(), value_name.c_str(), options.values[name], help.c_str());
    if (kind == Option::Kind::Single)
      result.option(name.c_str(), value_name.c_str(), options.values[name], help,
                    [](const std::string& text) { return std::vector{text}; });
  }
  return result;
}

std::vector<std::string> Arguments::all(std::string_view option) const {
  const auto found = options.find(option);
  return found != options.end() ? found->second : std::vector<std::string>{};
}

std::string Arguments::text(std::string_view option, std::string_view fallback) const {
  const std::vector<std::string> given = all(option);
  return given.empty() ? std::string(fallback) : given.back();
}

std::optional<std::int64_t> Arguments::integer(std::string_view option, std::int64_t at_least) const {
  if (!has(option)) return std::nullopt;
  const Value value = parse_value(text(option));
  const auto* number = std::get_if<std::int64_t>(&value);
  if (number != nullptr && *number >= at_least) return *number;
  throw InputError(
      fmt::format("{} takes a whole number of {} or more, not '{}'", option, at_least, text(option)));
}

std::optional<double> Arguments::seconds(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  constexpr std::array<Unit, 6> units{{{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}, {"", 1}}};
  if (const auto time_s = quantity(text(option), units); time_s > 0) return time_s;
  throw InputError(
      fmt::format("{} takes a time such as 500ms, 60s, 10m or 2h, not '{}'", option, text(option)));
}

std::optional<double> Arguments::fraction(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  constexpr std::array<Unit, 2> units{{{"%", 0.01}, {"", 1}}};
  // A bare 3 could mean 3% or 300%.
  const auto share = quantity(text(option), units);
  if (share && (*share < 1 || text(option).ends_with('%'))) return share;
  throw InputError(fmt::format("{} takes a share such as 3% or 0.03, not '{}'", option, text(option)));
}

std::optional<int> Arguments::arch(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  std::string digits = text(option);
  if (digits.starts_with("sm_")) digits.erase(0, 3);
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const Value value = parse_value(digits);
  const auto* number = std::get_if<std::int64_t>(&value);
  if (number != nullptr && *number >= 10 && *number < 1000) return static_cast<int>(*number);
  throw InputError(fmt::format("{} takes an architecture such as sm_90, not '{}'", option, text(option)));
}

Bindings Arguments::bindings(std::string_view option) const {
  try {
    return parse_bindings(joined(all(option), ","));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", option, error.what()));
  }
}

}  // namespace warptune
