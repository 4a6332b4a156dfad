#include "tuner/cli/parse.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "db/base/error.hpp"
#include "db/base/words.hpp"

namespace warptune {

namespace {

void print_overview(const std::vector<Command>& commands, std::FILE* stream) {
  fmt::print(stream,
             "warptune finds the fastest correct configuration of a CUDA kernel on your GPU.\n\n"
             "Usage: warptune COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Command& command : commands) fmt::print(stream, "  {:<9}{}\n", command.name, command.summary);
  fmt::print(stream, "\n'warptune COMMAND --help' says more. 'warptune tune' tunes every built-in kernel.\n");
}

const Command& command_named(const std::vector<Command>& commands, std::string_view name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  throw InputError(fmt::format("'{}' is not a command ({}){}", name, joined(names), suggestion(name, names)));
}

std::string long_name(const Option& option) { return option.names.substr(option.names.rfind(',') + 1); }

/// Values stay text here: CLI11 takes -1 as an unsigned number and 010 as eight.
void declare(CLI::App& app, const Option& option) {
  if (option.kind == Option::Kind::Flag) {
    app.add_flag(option.names)->description(option.help);
    return;
  }
  const auto accept = [](const CLI::results_t&) { return true; };
  CLI::Option* declared = app.add_option(option.names, CLI::callback_t(accept), option.help);
  declared->type_name(option.value_name);
  if (option.kind == Option::Kind::Repeated) declared->take_all();
}

[[noreturn]] void refuse_extra(const Command& command, const std::vector<Option>& options,
                               const std::string& word) {
  if (!word.starts_with('-'))
    throw InputError(fmt::format("{} does not take the word '{}'", command.name, word));
  std::vector<std::string> names(options.size());
  std::transform(options.begin(), options.end(), names.begin(), long_name);
  const std::string name = word.substr(0, word.find('='));
  throw InputError(fmt::format("{} has no option {}{}", command.name, name, suggestion(name, names)));
}

/// The words that no option took.
std::vector<std::string> positionals_of(const Command& command, const std::vector<Option>& options,
                                        const std::vector<std::string>& left_over) {
  const Positional& wanted = command.positional;
  std::vector<std::string> words;
  bool options_ended = false;
  for (const std::string& word : left_over) {
    if (word == "--" && !std::exchange(options_ended, true)) continue;
    const bool is_option = !options_ended && word.size() > 1 && word[0] == '-';
    if (is_option || std::ssize(words) == wanted.at_most) refuse_extra(command, options, word);
    words.push_back(word);
  }
  if (std::ssize(words) < wanted.at_least) {
    throw InputError(fmt::format("{} needs {}: {}", command.name, wanted.name, wanted.help));
  }
  return words;
}

void print_help(const Command& command, const CLI::App& app) {
  const Positional& positional = command.positional;
  std::string usage =
      positional.name.empty() || positional.at_least > 0 ? positional.name : "[" + positional.name + "]";
  if (positional.at_most < 0 && usage.find("...") == std::string::npos) usage += "...";
  fmt::print("{}\n\nUsage: warptune {} {}{}[OPTIONS]\n", command.summary, command.name, usage,
             usage.empty() ? "" : " ");
  if (!positional.name.empty()) fmt::print("\n  {:<24}{}\n", positional.name, positional.help);
  CLI::Formatter formatter;
  formatter.column_width(26);
  fmt::print("{}\n{}\n", formatter.make_groups(&app, CLI::AppFormatMode::Normal), trimmed(command.details));
}

ExitStatus run_command(const Command& command, std::span<char*> words) {
  std::vector<Option> options = command.options;
  options.push_back(
      {"--db", "PATH", "The one database to use (default: $WARPTUNE_DB, else yours over the shipped)"});
  options.push_back({"--json", "", "Print the result as JSON", Option::Kind::Flag});
  CLI::App app;
  app.allow_extras();
  for (const Option& option : options) declare(app, option);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    print_help(command, app);
    return ExitStatus::Done;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{} (see 'warptune {} --help')", error.what(), command.name));
  }

  Arguments arguments{positionals_of(command, options, app.remaining()), {}};
  for (const Option& option : options) {
    const CLI::Option* parsed = app.get_option(long_name(option));
    if (parsed->count() != 0) arguments.options[long_name(option)] = parsed->results();
  }
  // An unset shell variable must not send results to another database.
  if (arguments.has("--db") && arguments.database().empty()) throw InputError("--db needs a path");
  return command.run(arguments);
}

}  // namespace

ExitStatus dispatch(const std::vector<Command>& commands, std::span<char*> words) {
  if (words.empty()) {
    print_overview(commands, stderr);
    return ExitStatus::BadInput;
  }
  const std::string_view first = words[0];
  if (first == "--version") {
    fmt::print("warptune {}\n", version());
  } else if (first == "help" && words.size() > 1) {
    std::string help = "--help";
    char* word = help.data();
    return run_command(command_named(commands, words[1]), {&word, 1});
  } else if (first == "help" || first == "--help" || first == "-h") {
    print_overview(commands, stdout);
  } else {
    return run_command(command_named(commands, first), words.subspan(1));
  }
  return ExitStatus::Done;
}

}  // namespace warptune
