#pragma once

#include "db/formats/header/header_tables.hpp"

namespace warptune {

/// Returns the C table `<name>_launches`, which has the attributes of each configuration's first kernel
/// launch. It returns "" if the kernel's spec uses none. Throws InputError if a configuration's differ
/// between sizes.
std::string launch_table_text(const HeaderTable& table, const std::string& name);

}  // namespace warptune
