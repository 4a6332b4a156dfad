#include "tuner/cli/subcommand.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <utility>

#include "db/base/precondition.hpp"
#include "db/base/words.hpp"
#include "tuner/cli/option_values.hpp"

namespace warptune {
namespace {

/// CLI11 knows the positionals by this name. The name that users see is kept as their type name, because
/// CLI11's releases differ in the characters that they allow in a name.
constexpr const char* positionals_key = "positionals";

}  // namespace

// Each subcommand is an application without a parent. As a child, it would hand the words after "--" or "++"
// back to its parent.
Subcommand::Subcommand(const std::string& name, const std::string& summary, std::string details)
    : app_(std::make_shared<CLI::App>(summary, name)), details_(std::move(details)) {
  // CLI11 collects the unknown words, so that reject_unknown_words can suggest a spelling.
  app_->allow_extras();
}

std::string Subcommand::name() const { return app_->get_name(); }
std::string Subcommand::summary() const { return app_->get_description(); }

// CLI11 is never given the field itself. It would read -1 as an unsigned number and 010 as eight, and it
// would let an option that is bound to a vector take the positionals that follow.
void Subcommand::add_option(const char* names, const char* value_name, const std::string& help,
                            bool repeatable, const std::function<void(const std::string&)>& store) {
  CLI::Option* added = app_->add_option(names, CLI::callback_t{}, help)->type_name(value_name);
  if (repeatable) added->take_all();
  added->each([store, name = added->get_name(), help_flag = app_->get_help_ptr()](const std::string& text) {
    if (help_flag->count() > 0) return;  // The help is printed even if a value is bad.
    try {
      store(text);
    } catch (const BadOptionValue& expected) {
      throw InputError(fmt::format("{} takes {}, not '{}'", name, expected.what(), text));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", name, error.what()));
    }
  });
}

void Subcommand::repeated_option(const char* names, const char* value_name, std::vector<std::string>& field,
                                 const char* help) {
  add_option(names, value_name, help, true, [&field](const std::string& text) { field.push_back(text); });
}

void Subcommand::where_option(Bindings& pins, const char* help) {
  // All the values so far are parsed as one list, so that a parameter that is named twice is rejected.
  add_option("--where", "P=V", help, true,
             [&pins, texts = std::vector<std::string>()](const std::string& text) mutable {
               texts.push_back(text);
               pins = parse_bindings(joined(texts, ","));
             });
}

void Subcommand::flag(const char* name, bool& field, const char* help, bool value) {
  app_->add_flag(name)->description(help)->each([&field, value](const std::string&) { field = value; });
}

void Subcommand::positionals(const char* name, std::vector<std::string>& field, int minimum, int maximum,
                             const char* help) {
  minimum_positionals_ = minimum;
  repeated_option(positionals_key, name, field, help);
  // CLI11's own way to allow any number of words would split a file name such as "[a,b]" into two.
  app_->get_option(positionals_key)->expected(maximum);
}

void Subcommand::reject_unknown_words() const {
  for (const std::string& word : app_->remaining()) {
    if (word == "--") continue;
    if (!word.starts_with('-')) throw InputError(fmt::format("{} does not take the word '{}'", name(), word));
    std::vector<std::string> known;
    for (const CLI::Option* each : app_->get_options()) {
      if (each->nonpositional()) known.push_back(each->get_name());
    }
    const std::string unknown = word.substr(0, word.find('='));
    throw InputError(fmt::format("{} has no option {}{}", name(), unknown, suggestion(unknown, known)));
  }
}

void Subcommand::print_help() const {
  std::string usage, positionals_help;
  if (const CLI::Option* words = app_->get_option_no_throw(positionals_key)) {
    usage = minimum_positionals_ > 0 ? words->get_type_name() : "[" + words->get_type_name() + "]";
    usage += words->get_expected_max() == unlimited ? "... " : " ";
    positionals_help = fmt::format("\n  {:<24}{}\n", words->get_type_name(), words->get_description());
  }
  CLI::Formatter formatter;
  formatter.column_width(26);
  fmt::print("{}\n\nUsage: warptune {} {}[OPTIONS]\n{}{}\n{}\n", summary(), name(), usage, positionals_help,
             formatter.make_groups(app_.get(), CLI::AppFormatMode::Normal), trimmed(details_));
}

ExitStatus Subcommand::run(std::span<const std::string> words) {
  precondition(common_ != nullptr, "a subcommand is bound to its function before it runs");
  // These two are added last so that they come last in the help.
  option("--db", "PATH", common_->database,
         "The one database to use (default: $WARPTUNE_DB, else yours over the shipped)");
  flag("--json", common_->json, "Print the result as JSON");
  try {
    app_->parse(std::vector(words.rbegin(), words.rend()));  // CLI11 takes the words in reverse order.
  } catch (const CLI::CallForHelp&) {
    print_help();
    return ExitStatus::Done;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{} (see 'warptune {} --help')", error.what(), name()));
  }
  reject_unknown_words();
  const CLI::Option* given = app_->get_option_no_throw(positionals_key);
  if (given != nullptr && std::cmp_less(given->count(), minimum_positionals_))
    throw InputError(
        fmt::format("{} needs {}: {}", name(), given->get_type_name(), given->get_description()));
  // An unset shell variable must not send results to another database.
  if (app_->count("--db") > 0 && common_->database.empty()) throw InputError("--db needs a path");
  return function_();
}

}  // namespace warptune
