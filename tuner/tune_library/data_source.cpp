#include "tuner/tune_library/data_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <span>

#include "db/base/transformed.hpp"
#include "db/lookup/c_boundary.hpp"
#include "tuner/backend/local/caller_context.hpp"
#include "tuner/launch/c_argument.hpp"

namespace warptune {
namespace {

std::span<const warptune_argument> list_of(const warptune_argument* first, std::size_t count) {
  require_argument(first != nullptr || count == 0, "the arguments are null");
  return {first, count};
}

CallerValue value_of(const warptune_argument& given) {
  return {given.data, element_type_of(given), given.count >= 0 ? std::optional(given.count) : std::nullopt,
          components_of(given).value_or(1)};
}

const Argument& declaration_of(const warptune_argument& given, const Spec& spec) {
  require_argument(given.name != nullptr, "an argument has no name");
  const auto found = std::ranges::find(spec.arguments, given.name, &Argument::name);
  if (found != spec.arguments.end()) return *found;
  throw InputError(fmt::format("{} has no argument '{}'{}", spec.name, given.name,
                               suggestion(given.name, transformed(spec.arguments, &Argument::name))));
}

}  // namespace

std::optional<CallerData> DataSource::offer() const {
  const bool is_made = tuning_.make_data != nullptr;
  if (!is_made && tuning_.data.argument_count == 0) {
    require_argument(tuning_.reference == nullptr && tuning_.data.expected_count == 0,
                     "a reference and expected outputs need the caller's arguments too");
    return std::nullopt;
  }
  const bool is_given = is_made ? tuning_.makes_expected != 0 : tuning_.data.expected_count != 0;
  return CallerData{.has_reference = is_given || tuning_.reference != nullptr,
                    .has_other_sizes = is_made && tuning_.makes_other_sizes != 0,
                    .can_start_from_zeros = is_made || !is_given};
}

warptune_data DataSource::data_for(const Problem& problem, const std::set<std::string>& zeroed) const {
  if (tuning_.make_data == nullptr) return tuning_.data;
  const auto dimensions =
      transformed(problem.dimensions, [](const auto& dimension) { return dimension.second; });
  std::vector<const char*> names;
  names.reserve(zeroed.size() + 1);
  for (const std::string& name : zeroed) names.push_back(name.c_str());
  names.push_back(nullptr);
  warptune_data made{};
  if (tuning_.make_data(tuning_.context, dimensions.data(), dimensions.size(), names.data(), &made) != 0)
    throw InputError("the caller could not make the data");
  require_argument((made.expected_count != 0) == (tuning_.makes_expected != 0),
                   "make_data must give expected outputs if makes_expected is set, and only then");
  return made;
}

void DataSource::add(const warptune_argument& given, CallerValues& values) const {
  const Argument& argument = declaration_of(given, spec_);
  const auto refuse = [&](std::string_view why) {
    throw InputError(fmt::format("argument '{}' {}", given.name, why));
  };
  const bool is_scalar = argument.role == Role::Scalar;
  if (argument.role == Role::TensorMap) refuse(fmt::format("is made from '{}'; pass that", argument.map.of));
  if (argument.role == Role::Texture)
    refuse(fmt::format("is made from '{}'; pass that", argument.texture.of));
  if (argument.role == Role::Struct)
    refuse(fmt::format("is a struct; pass its members by name, such as '{}'", argument.members[0]));
  if (is_scalar != (given.count == WARPTUNE_SCALAR))
    refuse(is_scalar ? "is a scalar, not an array" : "is an array, not a scalar");
  if (is_scalar && (given.data == nullptr || given.type == nullptr)) refuse("needs a value and a type");
  if (!(is_scalar ? values.scalars : values.arrays).emplace(given.name, value_of(given)).second)
    refuse("is given twice");
}

CallerValues DataSource::values(const Problem& problem, const std::set<std::string>& zeroed) {
  const warptune_data data = data_for(problem, zeroed);
  CallerValues values{.on_host = data.on_host != 0};
  for (const warptune_argument& given : list_of(data.arguments, data.argument_count)) add(given, values);
  for (const warptune_argument& given : list_of(data.expected, data.expected_count)) {
    if (!is_compared(declaration_of(given, spec_).role))
      throw InputError(fmt::format("'{}' is no output, so it has no expected contents", given.name));
    values.expected.emplace(given.name, value_of(given));
  }
  if (values.expected.empty() && tuning_.reference != nullptr) run_reference(data, problem, zeroed, values);
  return values;
}

void DataSource::release() {
  expected_.clear();
  if (tuning_.release_data != nullptr) tuning_.release_data(tuning_.context);
}

/// Returns memory that holds a copy of `array`, or zeros if that is null.
DataSource::Memory DataSource::copy_of(const void* array, std::int64_t bytes, bool on_host) const {
  const auto size = static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1));
  if (on_host) {
    Memory copy(std::calloc(size, 1), std::free);
    if (copy == nullptr) throw std::bad_alloc();
    if (array != nullptr) std::memcpy(copy.get(), array, bytes);
    return copy;
  }
  const CallerContext context(tuning_.device);
  const Driver& driver = context.driver();
  CUdeviceptr address = 0;
  driver.check(driver.cuMemAlloc(&address, size), "allocating a copy for the reference");
  Memory copy(std::bit_cast<void*>(address),
              [driver](void* memory) { driver.cuMemFree(std::bit_cast<CUdeviceptr>(memory)); });
  driver.check(driver.cuMemsetD8Async(address, 0, size, nullptr), "clearing a copy for the reference");
  context.copy(copy.get(), array, array != nullptr ? bytes : 0);
  return copy;
}

void DataSource::run_reference(const warptune_data& data, const Problem& problem,
                               const std::set<std::string>& zeroed, CallerValues& values) {
  // Only the types and the lengths of scratch arrays can depend on the GPU or the configuration.
  const Bindings scope = make_scope(spec_, typical_gpu(90), problem, default_config(spec_));
  std::vector<Buffer> buffers = make_reference_job(spec_, scope).buffers;
  use_caller_lengths(buffers, values);
  std::vector<warptune_argument> copies(data.arguments, data.arguments + data.argument_count);
  std::vector<Memory> inputs;
  for (warptune_argument& copy : copies) {
    const auto buffer = std::ranges::find(buffers, copy.name, &Buffer::name);
    if (buffer == buffers.end()) continue;
    check_caller_array(values.arrays.at(copy.name), *buffer, "argument");
    const bool has_contents =
        (buffer->role == Role::Input || buffer->role == Role::InOut) && !zeroed.contains(copy.name);
    Memory memory = copy_of(has_contents ? copy.data : nullptr, buffer->bytes(), values.on_host);
    copy.data = memory.get();
    copy.count = buffer->count / components_of(copy).value_or(buffer->components);
    if (is_compared(buffer->role)) {
      values.expected.emplace(copy.name, value_of(copy));
      expected_.push_back(std::move(memory));
    } else {
      inputs.push_back(std::move(memory));
    }
  }
  if (values.expected.empty()) throw InputError("the reference needs the output arrays among the arguments");
  if (tuning_.reference(tuning_.context, copies.data(), copies.size()) != 0)
    throw InputError("the caller's reference failed");
  // This waits for the reference's kernels, before their inputs are freed.
  if (!values.on_host) const CallerContext wait(tuning_.device);
}

}  // namespace warptune
