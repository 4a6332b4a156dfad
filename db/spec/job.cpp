#include "db/spec/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "db/base/error.hpp"
#include "db/spec/operands.hpp"

namespace warptune {

namespace {

/// Turns a spec's launches into steps, and tracks which buffer each array's name refers to after swaps.
class JobBuilder {
 public:
  JobBuilder(const Spec& spec, const Bindings& scope) : spec_(spec), scope_(scope) {
    for (const Argument& argument : spec.arguments) {
      if (is_array(argument.role)) job_.buffers.push_back(make_buffer(argument, scope));
    }
    buffer_of_name_.resize(job_.buffers.size());
    std::iota(buffer_of_name_.begin(), buffer_of_name_.end(), 0);
  }

  Job build(const std::vector<Launch>& setup, const std::vector<Launch>& timed,
            const std::vector<Launch>& finish) && {
    if (lacks_rule(spec_)) return std::move(job_);
    job_.setup = steps_for(setup);
    job_.timed = steps_for(timed);
    if (!std::is_sorted(buffer_of_name_.begin(), buffer_of_name_.end())) return_results_to_own_buffers(timed);
    job_.finish = steps_for(finish);
    return std::move(job_);
  }

 private:
  std::int64_t integer_or(const Expression& expression, std::int64_t fallback) const {
    return warptune::integer_or(expression, scope_, fallback);
  }

  bool holds(const Expression& condition) const { return !condition.empty() && condition.holds(scope_); }

  std::size_t index_of(const std::string& array) const {
    for (std::size_t i = 0; i < job_.buffers.size(); ++i) {
      if (job_.buffers[i].name == array) return i;
    }
    throw InputError(fmt::format("'{}' is not an array argument", array));
  }

  Operand operand_for(const Argument& argument) {
    if (is_array(argument.role)) return buffer_of_name_[index_of(argument.name)];
    if (argument.role == Role::Scalar) return make_scalar(argument, scope_);
    const std::size_t index =
        index_of(argument.role == Role::TensorMap ? argument.map.of : argument.texture.of);
    if (argument.role == Role::TensorMap)
      return make_tensor_map(argument, scope_, job_.buffers[index], buffer_of_name_[index]);
    return make_texture(argument, scope_, job_.buffers[index], buffer_of_name_[index]);
  }

  /// Appends a struct's members to the step's operands, and lays them out at the end of `whole`.
  void add_members(const Argument& owner, const std::string& prefix, Step& step, StructArgument& whole) {
    for (const std::string& name : owner.members) {
      const Argument& member = argument_of(spec_, name);
      const std::string path = prefix + name.substr(name.rfind('.') + 1);
      whole.bytes = rounded_up(whole.bytes, member_alignment(member, spec_, scope_));
      if (member.role == Role::Struct) {
        add_members(member, path + '.', step, whole);
      } else {
        whole.members.push_back({path, whole.bytes});
        whole.bytes += size_of(step.operands.emplace_back(operand_for(member)));
      }
    }
    whole.bytes = rounded_up(whole.bytes, member_alignment(owner, spec_, scope_));
  }

  void add_argument(const Argument& argument, Step& step) {
    if (argument.role == Role::Struct) {
      add_members(argument, "", step,
                  step.structs.emplace_back(StructArgument{argument.name, step.operands.size()}));
    } else {
      step.operands.push_back(operand_for(argument));
    }
  }

  /// Makes every array that a texture may be over as aligned as that needs.
  void align_for_textures(const Step& step) {
    constexpr std::int64_t texture_alignment = 512;
    for (const Operand& operand : step.operands) {
      const auto* texture = std::get_if<Texture>(&operand);
      for (std::int64_t repetition = 0;
           texture != nullptr && repetition < std::min<std::int64_t>(step.repeat, 2); ++repetition) {
        std::int64_t& alignment = job_.buffers[step.buffer_in(repetition, texture->buffer)].alignment;
        alignment = std::max(alignment, texture_alignment);
      }
    }
  }

  void set_geometry(const Launch& launch, Step& step) const {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      step.grid[axis] = integer_or(launch.grid[axis], 1);
      step.block[axis] = integer_or(launch.block[axis], 1);
      step.attributes.cluster[axis] = integer_or(launch.cluster[axis], 1);
    }
    step.shared_bytes = integer_or(launch.shared_bytes, 0);
    step.attributes.cooperative = holds(launch.cooperative);
    step.attributes.dependent = holds(launch.dependent);
    step.attributes.fit_grid = holds(launch.fit_grid);
    if (!launch.carveout.empty()) step.attributes.carveout = launch.carveout.integer(scope_);
  }

  void add_swap(const std::pair<std::string, std::string>& names, Step& step) {
    const std::size_t a = index_of(names.first);
    const std::size_t b = index_of(names.second);
    if (job_.buffers[a].bytes() != job_.buffers[b].bytes()) {
      throw InputError(
          fmt::format("'{}' and '{}' are swapped, but differ in size", names.first, names.second));
    }
    step.swap = {buffer_of_name_[a], buffer_of_name_[b]};
    if (step.repeat % 2 == 1) std::swap(buffer_of_name_[a], buffer_of_name_[b]);
  }

  std::vector<Step> steps_for(const std::vector<Launch>& launches) {
    std::vector<Step> steps;
    for (const Launch& launch : launches) {
      if (!launch.when.empty() && !launch.when.holds(scope_)) continue;
      Step step;
      step.repeat = integer_or(launch.repeat, 1);
      if (step.repeat < 0)
        throw InputError(fmt::format("'{}' is a negative repeat count", launch.repeat.text()));
      if (step.repeat == 0) continue;
      step.kernel = launch.kernel.expand(scope_);
      step.kind = launch.kind;
      step.may_synchronize = step.returns_time =
          !launch.returns_time.empty() && launch.returns_time.holds(scope_);
      set_geometry(launch, step);
      step.operands.reserve(launch.arguments.size());
      for (const std::string& name : launch.arguments) add_argument(argument_of(spec_, name), step);
      if (launch.kind == LaunchKind::Memset)
        step.operands.emplace_back(
            ScalarOperand{encode_element(ElementType::U8, integer_or(launch.byte, 0)), ElementType::U8});
      if (launch.swap) add_swap(*launch.swap, step);
      align_for_textures(step);
      steps.push_back(std::move(step));
    }
    return steps;
  }

  /// Returns whether the array already has contents when the timed launches begin.
  bool starts_filled(std::size_t index) const {
    const Role role = job_.buffers[index].role;
    return role == Role::Input || role == Role::InOut ||
           std::any_of(job_.setup.begin(), job_.setup.end(),
                       [&](const Step& step) { return step.uses(index); });
  }

  /// Callers expect each result in the memory that they passed under its name, even after swaps. Arrays that
  /// start without contents can be swapped beforehand to achieve that. Other arrays need a copy at the end.
  void return_results_to_own_buffers(const std::vector<Launch>& timed) {
    const std::vector<std::size_t> ends_in = buffer_of_name_;
    bool can_start_swapped = true;
    for (std::size_t i = 0; i < ends_in.size(); ++i)
      can_start_swapped &= ends_in[i] == i || !starts_filled(i);
    if (can_start_swapped) {
      for (std::size_t i = 0; i < ends_in.size(); ++i) buffer_of_name_[ends_in[i]] = i;
      job_.timed = steps_for(timed);
      return;
    }
    for (std::size_t i = 0; i < ends_in.size(); ++i) {
      if (ends_in[i] == i || !is_compared(job_.buffers[i].role)) continue;
      if (job_.buffers[ends_in[i]].role != Role::Scratch) {
        throw InputError(fmt::format("'{}' ends in the memory of '{}'; swap it with a scratch array",
                                     job_.buffers[i].name, job_.buffers[ends_in[i]].name));
      }
      job_.copies.emplace_back(i, ends_in[i]);
    }
  }

  const Spec& spec_;
  const Bindings& scope_;
  Job job_;
  /// For each array's name, the buffer that it currently refers to.
  std::vector<std::size_t> buffer_of_name_;
};

}  // namespace

std::string_view name_of(LaunchKind kind) {
  return kind == LaunchKind::Kernel ? "kernel" : kind == LaunchKind::Function ? "function" : "memset";
}

std::int64_t size_of(const Operand& operand) {
  if (const auto* scalar = std::get_if<ScalarOperand>(&operand)) return std::ssize(scalar->bytes);
  return std::holds_alternative<TensorMap>(operand) ? 128 : 8;
}

std::optional<std::size_t> buffer_of(const Operand& operand) {
  if (const auto* map = std::get_if<TensorMap>(&operand)) return map->buffer;
  if (const auto* texture = std::get_if<Texture>(&operand)) return texture->buffer;
  const auto* buffer = std::get_if<std::size_t>(&operand);
  return buffer != nullptr ? std::optional(*buffer) : std::nullopt;
}

std::vector<StepArgument> Step::arguments() const {
  std::vector<StepArgument> all;
  for (std::size_t operand = 0; operand < operands.size();) {
    const auto found = std::ranges::find(structs, operand, &StructArgument::first_operand);
    all.push_back({operand, found != structs.end() ? &*found : nullptr});
    operand += found != structs.end() ? found->members.size() : 1;
  }
  return all;
}

const Step* Job::first_kernel() const {
  const auto first = std::ranges::find(timed, LaunchKind::Kernel, &Step::kind);
  return first != timed.end() ? &*first : nullptr;
}

std::int64_t first_grid_blocks(const Job& job) {
  const Step* first = job.first_kernel();
  return first != nullptr ? first->grid[0] * first->grid[1] * first->grid[2] : 0;
}

bool Step::is_plain() const {
  return kind == LaunchKind::Kernel && !attributes.has_cluster() && !attributes.cooperative &&
         !attributes.fit_grid;
}

std::size_t Step::buffer_in(std::int64_t repetition, std::size_t buffer) const {
  if (!swap || repetition % 2 == 0) return buffer;
  if (buffer == swap->first) return swap->second;
  return buffer == swap->second ? swap->first : buffer;
}

bool Step::uses(std::size_t buffer) const {
  return std::any_of(operands.begin(), operands.end(), [&](const Operand& operand) {
    const std::optional<std::size_t> named = buffer_of(operand);
    return named && (*named == buffer || (repeat > 1 && buffer_in(1, *named) == buffer));
  });
}

std::vector<const Step*> Job::steps() const {
  std::vector<const Step*> all;
  for (const std::vector<Step>* part : {&setup, &timed, &finish}) {
    for (const Step& step : *part) all.push_back(&step);
  }
  return all;
}

Job make_job(const Spec& spec, const Bindings& scope) {
  return JobBuilder(spec, scope).build(spec.setup, spec.launches, spec.finish);
}

Job make_reference_job(const Spec& spec, const Bindings& scope) {
  Job job = JobBuilder(spec, scope).build({}, spec.reference.launches, {});
  job.setup = JobBuilder(spec, scope).build({}, spec.reference.initialize, {}).timed;
  for (std::vector<Step>* part : {&job.setup, &job.timed}) {
    for (Step& step : *part) step.may_synchronize = true;
  }
  return job;
}

Job make_baseline_job(const Spec& spec, const Baseline& baseline, const Bindings& scope) {
  return JobBuilder(spec, scope).build({}, baseline.launches, {});
}

}  // namespace warptune
