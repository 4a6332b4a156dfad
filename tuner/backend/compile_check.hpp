#pragma once

#include "tuner/backend/backend.hpp"
#include "tuner/backend/evaluator.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune {

/// Returns an Evaluator that only compiles, and needs no GPU. A result with the status Ok has resources but
/// no time. Throws InputError if the spec's reference does not compile or does not fit its launches.
std::unique_ptr<Evaluator> make_compile_check(const Task& task, const Gpu& gpu, CompilePool& pool);

}  // namespace warptune
