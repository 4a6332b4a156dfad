#include "tuner/launch/launch_plan.hpp"

#include <algorithm>

namespace warptune {

static_assert(SetupPart == unsigned{WARPTUNE_PART_SETUP} && TimedPart == unsigned{WARPTUNE_PART_TIMED} &&
              FinishPart == unsigned{WARPTUNE_PART_FINISH});

LaunchPlan::LaunchPlan(Choice choice) : choice_(std::move(choice)), job_(choice_.job) {
  const Spec& spec = choice_.version->spec;
  for (const Buffer& buffer : choice_.job.buffers)
    arrays_.push_back({&buffer, &job_.address(arrays_.size()), buffer.symbol.empty() ? 0U : AllParts});
  for (const auto& [to, from] : choice_.job.copies) {
    arrays_[to].parts |= TimedPart;
    arrays_[from].parts |= TimedPart;
  }
  std::size_t step_index = 0;
  add_part(SetupPart, spec.setup, step_index);
  add_part(TimedPart, spec.launches, step_index);
  add_part(FinishPart, spec.finish, step_index);
}

void LaunchPlan::add_part(JobPart part, const std::vector<Launch>& launches, std::size_t& step_index) {
  const Bindings scope = choice_.scope();
  const std::vector<const Step*> steps = choice_.job.steps();
  // A Step does not have the names of its scalars, so they are read from the spec's Launch that it came from.
  for (const Launch& launch : launches) {
    if (!launch.when.empty() && !launch.when.holds(scope)) continue;
    if (!launch.repeat.empty() && launch.repeat.integer(scope) == 0) continue;
    const Step& step = *steps.at(step_index);
    for (std::size_t i = 0; i < arrays_.size(); ++i) arrays_[i].parts |= step.uses(i) ? part : 0U;
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      if (std::holds_alternative<ScalarOperand>(step.operands[i]))
        add_scalar(launch.arguments.at(i), job_.scalar(step_index, i), scope);
    }
    ++step_index;
  }
}

void LaunchPlan::add_scalar(const std::string& name, std::span<char> storage, const Bindings& scope) {
  const Argument& argument = *std::ranges::find(choice_.version->spec.arguments, name, &Argument::name);
  auto scalar = std::ranges::find(scalars_, &argument, &Scalar::argument);
  if (scalar == scalars_.end()) {
    const ElementType type = parse_element_type(argument.type.expand(scope)).value();
    scalar = scalars_.insert(scalar, Scalar{&argument, type, std::string(storage.data(), storage.size())});
  }
  scalar->uses.push_back(storage.data());
}

}  // namespace warptune
