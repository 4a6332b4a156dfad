#pragma once

#include "tuner/backend/backend.hpp"
#include "tuner/backend/evaluator.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune {

struct CheckSettings {
  std::string target;  ///< See Program::target.
  Notice on_doubt;
  Notice on_target;  ///< Gets what each candidate was compiled for.
};

/// Returns an Evaluator that only compiles, and needs no GPU. A result with the status Ok has resources but
/// no time. It passes each of a candidate's signature_doubts to `on_doubt`, on the calling thread. Throws
/// InputError if the spec's reference does not compile or does not fit its launches.
std::unique_ptr<Evaluator> make_compile_check(const Task& task, const Gpu& gpu, CompilePool& pool,
                                              const CheckSettings& settings);

/// Makes the checks of fills, tolerances and data files that a worker makes when it prepares the task. Throws
/// InputError.
void check_task_data(const Task& task, const Gpu& gpu);

}  // namespace warptune
