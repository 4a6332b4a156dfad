#pragma once

#include "reports/data/study.hpp"
#include "reports/html/html.hpp"

namespace warptune::reports {

/// Returns bars for the default, the winner and the baselines of each kernel on each GPU, as shares of the
/// ceiling. It shows each kernel at its default size, or else at its largest. Kernels without a known ceiling
/// are left out.
Html ceiling_picture(std::span<const Study> studies);

}  // namespace warptune::reports
