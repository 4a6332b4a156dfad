#pragma once

#include "db/spec/job.hpp"

// Evaluates single arguments of a spec, for make_job. Each function throws InputError.

namespace warptune {

Buffer make_buffer(const Argument& array, const Bindings& scope);

/// Returns the arguments behind Buffer::fields, in the same order.
std::vector<const Argument*> innermost_fields(const Argument& array);

ScalarOperand make_scalar(const Argument& scalar, const Bindings& scope);

/// `array` is the buffer that the argument describes, and `position` is where that is in Job::buffers now.
TensorMap make_tensor_map(const Argument& map, const Bindings& scope, const Buffer& array,
                          std::size_t position);
Texture make_texture(const Argument& texture, const Bindings& scope, const Buffer& array,
                     std::size_t position);

/// Returns the alignment that an argument has as a member of a struct.
std::int64_t member_alignment(const Argument& member, const Spec& spec, const Bindings& scope);

inline std::int64_t integer_or(const Expression& expression, const Bindings& scope, std::int64_t fallback) {
  return expression.empty() ? fallback : expression.integer(scope);
}

inline std::int64_t rounded_up(std::int64_t bytes, std::int64_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

/// Returns the spec's argument with that name, which must exist.
const Argument& argument_of(const Spec& spec, const std::string& name);

}  // namespace warptune
