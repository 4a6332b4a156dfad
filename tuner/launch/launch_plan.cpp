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
  for (Array& array : arrays_) array.direct_parts = array.parts;
}

void LaunchPlan::add_part(JobPart part, const std::vector<Step>& steps, std::size_t& step_index) {
  for (const Step& step : steps) add_step(part, step, step_index++);
}

void LaunchPlan::add_step(JobPart part, const Step& step, std::size_t step_index) {
  for (std::size_t i = 0; i < step.operands.size(); ++i) {
    const Operand& operand = step.operands[i];
    const auto* scalar = std::get_if<ScalarOperand>(&operand);
    if (scalar != nullptr && step.kind != LaunchKind::Memset) add_scalar(*scalar, job_.scalar(step_index, i));
    const std::optional<std::size_t> buffer = buffer_of(operand);
    for (std::int64_t repetition = 0; buffer && repetition < std::min<std::int64_t>(step.repeat, 2);
         ++repetition) {
      if (const auto* texture = std::get_if<Texture>(&operand)) {
        textures_.push_back({texture, step.buffer_in(repetition, *buffer), part});
      } else {
        arrays_[step.buffer_in(repetition, *buffer)].parts |= part;
      }
    }
  }
  std::size_t position = 0;
  for (const StepArgument& argument : step.arguments()) {
    if (argument.as_struct != nullptr) structs_.push_back({&step, argument.as_struct, position});
    ++position;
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
