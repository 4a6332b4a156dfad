#pragma once

// Each of these functions is defined in the file of the same name, which is in database/ if it only
// moves or lists stored results. To add a subcommand, write such a file,
// declare its function here, and add it to the list in warptune_main.cpp.

#include "tuner/cli/option_values.hpp"
#include "tuner/cli/subcommand.hpp"

namespace warptune {

Subcommand best_command();
Subcommand capture_command();
Subcommand check_command();
Subcommand compare_command();
Subcommand devices_command();
Subcommand doctor_command();
Subcommand explain_command();
Subcommand export_command();
Subcommand import_command();
Subcommand init_command();
Subcommand list_command();
Subcommand merge_command();
Subcommand prune_command();
Subcommand replay_command();
Subcommand report_command();
Subcommand space_command();
Subcommand tune_command();

/// Binds the options that every subcommand that compiles takes.
template <class Options>
void bind_compile_options(Subcommand& command, Options& options) {
  command.option("--jobs", "N", options.compile_jobs,
                 "Compilers to run at once (default: one for each processor)", parse_job_count);
  command.option("--compile-timeout", "TIME", options.compile_timeout_s,
                 "Processor time for one compile (default: 60s)", parse_duration_s);
}

}  // namespace warptune
