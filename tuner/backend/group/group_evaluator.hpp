#pragma once

#include "tuner/backend/group/gpu_group.hpp"

namespace warptune {

/// Returns an evaluator that spreads candidates over identical GPUs. The first GPU that still works is the
/// primary: it times the others' best candidates again, and holds the finals. `group` must outlive the
/// evaluator.
std::unique_ptr<TaskEvaluator> open_group_evaluator(GpuGroup& group, const Task& task);

}  // namespace warptune
