#pragma once

// Each of these functions is defined in the file of the same name. To add a subcommand, write such a file,
// declare its function here, and add it to the list in warptune_main.cpp.

#include "tuner/cli/option_values.hpp"
#include "tuner/cli/subcommand.hpp"

namespace warptune {

Subcommand best_command();
Subcommand compare_command();
Subcommand devices_command();
Subcommand export_command();
Subcommand import_command();
Subcommand init_command();
Subcommand list_command();
Subcommand merge_command();
Subcommand prune_command();
Subcommand replay_command();
Subcommand report_command();
Subcommand space_command();

}  // namespace warptune
