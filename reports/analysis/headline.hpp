#pragma once

#include <span>
#include <string>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// What tuning bought over some studies, in a sentence. Emulated and replayed times count only where there
/// are no others, and the sentence then says so.
std::string headline(std::span<const Study> studies);

}  // namespace warptune::reports
