#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include "db/base/words.hpp"
#include "db/store/store.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

void print_overview(std::span<const Subcommand> commands, std::FILE* stream) {
  fmt::print(stream,
             "warptune finds the fastest correct configuration of a CUDA kernel on your GPU.\n\n"
             "Usage: warptune COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Subcommand& command : commands)
    fmt::print(stream, "  {:<9}{}\n", command.name(), command.summary());
  fmt::print(stream, "\n'warptune COMMAND --help' says more. 'warptune tune' tunes every built-in kernel.\n");
}

/// Runs the subcommand that the first word names, or prints the overview or the version.
ExitStatus dispatch(std::vector<std::string> words) {
  std::vector commands{best_command(),    capture_command(), check_command(),   compare_command(),
                       devices_command(), doctor_command(),  explain_command(), export_command(),
                       import_command(),  init_command(),    list_command(),    merge_command(),
                       prune_command(),   replay_command(),  report_command(),  space_command(),
                       tune_command()};
  if (words.size() > 1 && words[0] == "help") words = {words[1], "--help"};
  if (words.empty() || words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    print_overview(commands, words.empty() ? stderr : stdout);
    return words.empty() ? ExitStatus::BadInput : ExitStatus::Done;
  }
  if (words[0] == "--version") {
    print_line("warptune " WARPTUNE_VERSION);
    return ExitStatus::Done;
  }
  std::vector<std::string> names;
  for (Subcommand& command : commands) {
    if (names.emplace_back(command.name()) == words[0]) return command.run(std::span(words).subspan(1));
  }
  throw InputError(
      fmt::format("'{}' is not a command ({}){}", words[0], joined(names), suggestion(words[0], names)));
}

ExitStatus fail(ExitStatus status, const std::string& message) {
  print_message("warptune: " + message);
  return status;
}

/// Returns BadInput if the user named the wrong file as the database, and Failed if the machine is at fault.
ExitStatus status_for(StoreError::Cause cause) {
  using enum StoreError::Cause;
  return cause == Missing || cause == Newer || cause == NotOurs ? ExitStatus::BadInput : ExitStatus::Failed;
}

/// Runs the command line, and turns an exception into a message and an exit status.
ExitStatus run_program(std::vector<std::string> words) {
  try {
    const ExitStatus status = dispatch(std::move(words));
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    return fail(ExitStatus::Failed, std::string("cannot write the output: ") + std::strerror(errno));
  } catch (const InputError& error) {
    return fail(ExitStatus::BadInput, error.what());
  } catch (const StoreError& error) {
    return fail(status_for(error.cause()), error.what());
  } catch (const std::bad_alloc&) {
    return fail(ExitStatus::Failed, "out of memory");
  } catch (const std::exception& error) {
    return fail(ExitStatus::Failed, error.what());
  }
}

}  // namespace
}  // namespace warptune

int main(int argc, char** argv) { return static_cast<int>(warptune::run_program({argv + 1, argv + argc})); }
