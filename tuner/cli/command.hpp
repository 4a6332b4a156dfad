#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/cli/subcommand.hpp"

namespace warptune {

struct Option {
  enum class Kind { Flag, Single, Repeated };
  std::string names;       ///< "--size" or "-o,--output". Its value is found under the last name.
  std::string value_name;  ///< "SIZE"; empty for a flag.
  std::string help;
  Kind kind = Kind::Single;
};

struct Positional {
  std::string name;  ///< Empty if the command takes none.
  std::string help;
  int at_least = 0;
  int at_most = 0;  ///< -1: any number.
};

/// What the user typed. Readers are strict, and throw InputError naming the option.
class Arguments {
 public:
  std::vector<std::string> positionals;
  std::map<std::string, std::vector<std::string>, std::less<>> options;  ///< Only those given.

  bool has(std::string_view option) const { return options.contains(option); }
  std::vector<std::string> all(std::string_view option) const;
  std::string text(std::string_view option, std::string_view fallback = {}) const;
  std::optional<std::int64_t> integer(std::string_view option, std::int64_t at_least) const;
  std::optional<double> seconds(std::string_view option) const;   ///< "500ms", "60s", "10m", "2h", "60"
  std::optional<double> fraction(std::string_view option) const;  ///< "3%" or "0.03"
  std::optional<int> arch(std::string_view option) const;         ///< "sm_90", "90" or "9.0"
  Bindings bindings(std::string_view option) const;               ///< Every "p=v" given.

  bool json() const { return has("--json"); }
  std::string database() const { return text("--db"); }
};

/// A subcommand. Each also takes --db and --json.
struct Command {
  std::string name;
  std::string summary;
  std::string details;  ///< The foot of its help, with examples.
  Positional positional;
  std::vector<Option> options;
  std::function<ExitStatus(const Arguments&)> run;
};

/// Converts one of the two commands that do not have an option struct yet.
Subcommand adapted(const Command& command);
Command check_command();
Command tune_command();

}  // namespace warptune
