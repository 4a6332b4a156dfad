#pragma once

// The `warptune` program turns a command line into calls of the libraries, and prints what they return.
//
// A subcommand is the first word of the command line, such as `tune`. Each has one file in commands/, which
// holds a struct of its options, a function that runs it on that struct, and a function that returns its
// Subcommand. The Subcommand binds each option to a field of the struct, through a parser from
// option_values.hpp where the field is not text. warptune_main.cpp picks the subcommand and turns exceptions
// into exit statuses.
//
// Results go to standard output, and progress and warnings go to standard error (see output.hpp). Everything
// here runs on the main thread, except that any thread may use a ProgressDisplay or call `interrupted`.

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "db/expr/value.hpp"

// CLI11 is slow to compile, so only subcommand.cpp includes it.
namespace CLI {
class App;
}

namespace warptune {

enum class ExitStatus { Done = 0, Failed = 1, BadInput = 2, NoAnswer = 3, Regression = 4, Interrupted = 130 };

/// The options that every subcommand takes. Each subcommand's own struct derives from this one.
struct CommonOptions {
  std::string database;  ///< The path given with --db, or empty for the default databases.
  bool json = false;
};

/// One subcommand: a CLI11 application whose options write to the fields of one struct.
class Subcommand {
 public:
  /// A number of positionals that no command line reaches.
  static constexpr int unlimited = 1 << 24;

  /// The help begins with `summary` and ends with `details`.
  Subcommand(const std::string& name, const std::string& summary, std::string details);

  /// Creates the struct of options that `function` will be run on, and returns it so that its fields can be
  /// bound. The struct lives as long as this object. A field keeps its initial value unless its option is
  /// given.
  template <class Options>
  Options& bind(ExitStatus (*function)(const Options&)) {
    const auto options = std::make_shared<Options>();
    common_ = options.get();
    function_ = [options, function] { return function(*options); };
    return *options;
  }

  /// Binds an option that may be given once. `names` is written like "--size" or "-o,--output", and
  /// `value_name` stands for the value in the help. `parse` converts the text or throws InputError.
  template <class Field, class Parse = std::identity>
  void option(const char* names, const char* value_name, Field& field, const std::string& help,
              const Parse& parse = {}) {
    add_option(names, value_name, help, false,
               [&field, parse](const std::string& text) { field = parse(text); });
  }

  /// Binds an option that may be given any number of times, each time with one value.
  void repeated_option(const char* names, const char* value_name, std::vector<std::string>& field,
                       const char* help);

  /// Binds the repeatable option --where, which holds parameters at fixed values.
  void where_option(Bindings& pins, const char* help);

  /// Binds an option without a value, which sets `field` to `value`.
  void flag(const char* name, bool& field, const char* help, bool value = true);

  /// Binds the words that are not options. A subcommand calls this at most once.
  void positionals(const char* name, std::vector<std::string>& field, int minimum, int maximum,
                   const char* help);

  std::string name() const;
  std::string summary() const;

  /// Parses the words after the subcommand's name, and then runs it or prints its help. Throws InputError for
  /// bad usage. It may be called only once.
  ExitStatus run(std::span<const std::string> words);

 private:
  void add_option(const char* names, const char* value_name, const std::string& help, bool repeatable,
                  const std::function<void(const std::string&)>& store);
  void reject_unknown_words() const;
  void print_help() const;

  std::shared_ptr<CLI::App> app_;
  std::string details_;
  int minimum_positionals_ = 0;
  CommonOptions* common_ = nullptr;  ///< The base of the struct that `function_` owns.
  std::function<ExitStatus()> function_;
};

}  // namespace warptune
