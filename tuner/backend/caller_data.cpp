#include "tuner/backend/caller_data.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/worker/expected_output.hpp"

namespace warptune {
namespace {

/// An array of no stated type counts the spec's own items.
std::int64_t elements_in(const CallerValue& array, const Buffer& buffer) {
  return array.count.value() * (array.type ? array.components : buffer.components);
}

/// Checks one of the caller's arrays, and returns its offset in the staging memory.
std::int64_t stage(const CallerValue& array, const Buffer& buffer, std::string_view what, Staging& staging) {
  check_caller_array(array, buffer, what);
  constexpr std::int64_t alignment = 256;
  const std::int64_t offset = staging.bytes;
  staging.bytes += (buffer.bytes() + vector_slack + alignment - 1) / alignment * alignment;
  if (buffer.count > 0)
    staging.copies.push_back({static_cast<const char*>(array.address), offset, buffer.bytes()});
  return offset;
}

void use_caller_scalar(ScalarOperand& scalar, const Argument& argument, const CallerValue& given) {
  // The grid and the lengths are computed from the same names as any other scalar, so that must stay as it
  // is.
  if (!argument.from_caller && has_names(argument)) return;
  if (!argument.struct_bytes.empty() || scalar.bytes.size() > size_of(scalar.type)) {
    if (given.type != ElementType::U8 &&
        given.components * size_of(given.type.value()) != scalar.bytes.size())
      throw InputError(fmt::format("argument '{}' is a vector or a struct, so its type must be given as u8",
                                   argument.name));
    scalar.bytes.assign(static_cast<const char*>(given.address), scalar.bytes.size());
    return;
  }
  scalar.bytes =
      with_context([&] { return fmt::format("argument '{}'", argument.name); },
                   [&] { return converted_element(given.address, given.type.value(), scalar.type); });
}

}  // namespace

void check_caller_array(const CallerValue& array, const Buffer& buffer, std::string_view what) {
  const auto refusal = [&](const std::string& why) {
    return InputError(fmt::format("{} '{}' {}", what, buffer.name, why));
  };
  if (array.type && *array.type != buffer.type)
    throw refusal(fmt::format("holds {}, but must hold {}", name_of(*array.type), name_of(buffer.type)));
  if (array.count && elements_in(array, buffer) < buffer.count)
    throw refusal(fmt::format("has {} elements, but needs {}", elements_in(array, buffer), buffer.count));
  if (array.address == nullptr && buffer.count > 0) throw refusal("is null");
}

void use_caller_lengths(std::vector<Buffer>& buffers, const CallerValues& values) {
  for (Buffer& buffer : buffers) {
    const auto array = values.arrays.find(buffer.name);
    if (!buffer.from_caller || array == values.arrays.end()) continue;
    if (!array->second.count)
      throw InputError(
          fmt::format("argument '{}' needs its length, because the spec has no 'count' for it", buffer.name));
    buffer.count = elements_in(array->second, buffer);
  }
}

Staging use_caller_values(WorkloadPlan& plan, const Spec& spec, const CallerValues& values,
                          const std::set<std::string>& zeroed) {
  use_caller_lengths(plan.buffers, values);
  Staging staging{.on_host = values.on_host};
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    const Buffer& buffer = plan.buffers[i];
    ArrayRules& rules = plan.rules[i];
    const auto array = values.arrays.find(buffer.name);
    const auto expected = values.expected.find(buffer.name);
    if (zeroed.contains(buffer.name)) {
      rules.fill = Fill::Kind::Constant;
      rules.low = std::int64_t{0};
      rules.high.reset();
    } else if (buffer.role == Role::Input || buffer.role == Role::InOut) {
      if (array == values.arrays.end())
        throw InputError(fmt::format("argument '{}' is missing", buffer.name));
      rules.staged_contents = stage(array->second, buffer, "argument", staging);
    }
    if (!is_compared(buffer.role) || !plan.compare) continue;
    if (expected != values.expected.end() && expected->second.address == nullptr) {
      rules.compared_count = 0;
    } else if (expected != values.expected.end()) {
      rules.staged_expected = stage(expected->second, buffer, "the expected output", staging);
      rules.expected_file.clear();
    } else if (!values.expected.empty()) {
      throw InputError(fmt::format("the expected output '{}' is missing", buffer.name));
    } else if (spec.reference.kind == Reference::Kind::Files || !rules.expected_file.empty()) {
      throw InputError(
          fmt::format("the spec's expected contents of '{}' belong to the spec's own inputs, so other data "
                      "needs a reference",
                      buffer.name));
    }
  }
  return staging;
}

void use_caller_values(Job& job, const Spec& spec, const CallerValues& values) {
  use_caller_lengths(job.buffers, values);
  for (std::vector<Step>* part : {&job.setup, &job.timed, &job.finish}) {
    for (Step& step : *part) {
      for (Operand& operand : step.operands) {
        // A texture over all of an array has the caller's length too.
        if (auto* texture = std::get_if<Texture>(&operand); texture != nullptr && texture->height == 0)
          texture->pitch = texture->width = job.buffers[texture->buffer].count / texture->channels;
        auto* scalar = std::get_if<ScalarOperand>(&operand);
        const auto given = scalar != nullptr ? values.scalars.find(scalar->name) : values.scalars.end();
        if (given == values.scalars.end()) continue;
        use_caller_scalar(*scalar, *std::ranges::find(spec.arguments, scalar->name, &Argument::name),
                          given->second);
      }
    }
  }
}

}  // namespace warptune
