#include "db/spec/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "db/base/error.hpp"

namespace warptune {

namespace {

bool is_array(Role role) { return role != Role::Scalar && role != Role::TensorMap; }

/// Turns a spec's launches into steps, and tracks which buffer each array's name refers to after swaps.
class JobBuilder {
 public:
  JobBuilder(const Spec& spec, const Bindings& scope) : spec_(spec), scope_(scope) {
    for (const Argument& argument : spec.arguments) {
      if (is_array(argument.role)) job_.buffers.push_back(buffer_for(argument));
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
    return expression.empty() ? fallback : expression.integer(scope_);
  }

  ElementType type_of(const Argument& argument) const {
    const std::string name = argument.type.expand(scope_);
    if (const auto type = parse_element_type(name)) return *type;
    throw InputError(fmt::format("argument '{}' has the unknown type '{}'", argument.name, name));
  }

  Buffer buffer_for(const Argument& argument) const {
    constexpr std::int64_t max_elements = std::int64_t{1} << 56;
    Buffer buffer{argument.name,   argument.role,       type_of(argument), argument.count.integer(scope_), 1,
                  argument.symbol, argument.from_caller};
    if (buffer.count < 0 || buffer.count > max_elements) {
      throw InputError(fmt::format("argument '{}' would have {} elements", argument.name, buffer.count));
    }
    buffer.alignment = integer_or(argument.alignment, static_cast<std::int64_t>(size_of(buffer.type)));
    if (buffer.alignment < 1)
      throw InputError(fmt::format("argument '{}' has an alignment below 1", argument.name));
    return buffer;
  }

  std::size_t index_of(const std::string& array) const {
    for (std::size_t i = 0; i < job_.buffers.size(); ++i) {
      if (job_.buffers[i].name == array) return i;
    }
    throw InputError(fmt::format("'{}' is not an array argument", array));
  }

  Operand operand_for(const std::string& name) const {
    const auto argument = std::find_if(spec_.arguments.begin(), spec_.arguments.end(),
                                       [&](const Argument& each) { return each.name == name; });
    if (argument == spec_.arguments.end() || is_array(argument->role)) return buffer_of_name_[index_of(name)];
    if (argument->role == Role::TensorMap) return map_for(argument->map);
    if (!argument->struct_bytes.empty()) return ScalarOperand{argument->struct_bytes, ElementType::U8, name};
    try {
      const ElementType type = type_of(*argument);
      return ScalarOperand{encode_element(type, argument->value.evaluate(scope_)), type, name};
    } catch (const InputError& error) {
      throw InputError(fmt::format("argument '{}': {}", name, error.what()));
    }
  }

  TensorMap map_for(const TensorMapRule& rule) const {
    const std::size_t index = index_of(rule.of);
    TensorMap map{
        buffer_of_name_[index], job_.buffers[index].type, {}, {}, integer_or(rule.swizzle_bytes, 0)};
    for (const Expression& size : rule.shape) map.shape.push_back(size.integer(scope_));
    for (const Expression& size : rule.box) map.box.push_back(size.integer(scope_));
    return map;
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
      for (std::size_t axis = 0; axis < 3; ++axis) {
        step.grid[axis] = integer_or(launch.grid[axis], 1);
        step.block[axis] = integer_or(launch.block[axis], 1);
      }
      step.shared_bytes = integer_or(launch.shared_bytes, 0);
      step.operands.reserve(launch.arguments.size());
      for (const std::string& name : launch.arguments) step.operands.push_back(operand_for(name));
      if (launch.swap) add_swap(*launch.swap, step);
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

std::optional<std::string> broken_limit(const Step& step, const Gpu& gpu) {
  constexpr Extent largest_block{1024, 1024, 64};
  constexpr Extent largest_grid{2147483647, 65535, 65535};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (step.block[axis] < 1 || step.block[axis] > largest_block[axis]) {
      return fmt::format("block {} is {}, outside 1 to {}", "xyz"[axis], step.block[axis],
                         largest_block[axis]);
    }
    if (step.grid[axis] < 1 || step.grid[axis] > largest_grid[axis]) {
      return fmt::format("grid {} is {}, outside 1 to {}", "xyz"[axis], step.grid[axis], largest_grid[axis]);
    }
  }
  const std::int64_t threads = step.block[0] * step.block[1] * step.block[2];
  if (threads > largest_block[0])
    return fmt::format("a block has {} threads, over the limit of 1024", threads);
  if (step.shared_bytes < 0 || step.shared_bytes > gpu.shared_bytes) {
    return fmt::format("a block needs {} bytes of shared memory, and the GPU allows {}", step.shared_bytes,
                       gpu.shared_bytes);
  }
  return std::nullopt;
}

}  // namespace

std::size_t Step::buffer_in(std::int64_t repetition, std::size_t buffer) const {
  if (!swap || repetition % 2 == 0) return buffer;
  if (buffer == swap->first) return swap->second;
  return buffer == swap->second ? swap->first : buffer;
}

bool Step::uses(std::size_t buffer) const {
  return std::any_of(operands.begin(), operands.end(), [&](const Operand& operand) {
    const auto* map = std::get_if<TensorMap>(&operand);
    const std::size_t* named = map != nullptr ? &map->buffer : std::get_if<std::size_t>(&operand);
    return named != nullptr && (*named == buffer || (repeat > 1 && buffer_in(1, *named) == buffer));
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
  return job;
}

std::optional<std::string> broken_limit(const Job& job, const Gpu& gpu) {
  for (const Step* step : job.steps()) {
    if (auto why = broken_limit(*step, gpu)) return why;
  }
  return std::nullopt;
}

}  // namespace warptune
