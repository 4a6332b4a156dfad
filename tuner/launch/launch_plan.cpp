#include "tuner/launch/launch_plan.hpp"

#include <algorithm>

namespace warptune {

static_assert(SetupPart == unsigned{WARPTUNE_PART_SETUP} && TimedPart == unsigned{WARPTUNE_PART_TIMED} &&
              FinishPart == unsigned{WARPTUNE_PART_FINISH});

LaunchPlan::LaunchPlan(Choice choice) : choice_(std::move(choice)), job_(choice_.job) {
  for (const Buffer& buffer : choice_.job.buffers)
    arrays_.push_back({&buffer, &job_.address(arrays_.size()), buffer.symbol.empty() ? 0U : AllParts});
  for (const auto& [to, from] : choice_.job.copies) {
    arrays_[to].parts |= TimedPart;
    arrays_[from].parts |= TimedPart;
  }
  std::size_t step_index = 0;
  add_part(SetupPart, choice_.job.setup, step_index);
  add_part(TimedPart, choice_.job.timed, step_index);
  add_part(FinishPart, choice_.job.finish, step_index);
}

void LaunchPlan::add_part(JobPart part, const std::vector<Step>& steps, std::size_t& step_index) {
  for (const Step& step : steps) {
    for (std::size_t i = 0; i < arrays_.size(); ++i) arrays_[i].parts |= step.uses(i) ? part : 0U;
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      if (const auto* scalar = std::get_if<ScalarOperand>(&step.operands[i]))
        add_scalar(*scalar, job_.scalar(step_index, i));
    }
    ++step_index;
  }
}

void LaunchPlan::add_scalar(const ScalarOperand& operand, std::span<char> storage) {
  const Argument& argument =
      *std::ranges::find(choice_.version->spec.arguments, operand.name, &Argument::name);
  auto scalar = std::ranges::find(scalars_, &argument, &Scalar::argument);
  if (scalar == scalars_.end())
    scalar = scalars_.insert(scalar, Scalar{&argument, operand.type, operand.bytes});
  scalar->uses.push_back(storage.data());
}

}  // namespace warptune
