#pragma once

#include <span>
#include <string>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// Returns one sentence on what tuning gained in these studies. Emulated and replayed times are used only if
/// there are no others, and the sentence then says so.
std::string headline(std::span<const Study> studies);

}  // namespace warptune::reports
