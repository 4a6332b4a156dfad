#include "tuner/worker/input_filler.hpp"

#include <fmt/core.h>

#include <cmath>

#include "db/spec/load/array_file.hpp"

namespace warptune {

namespace {

std::uint64_t element_bits(ElementType type, const Value& value) {
  std::uint64_t bits = 0;
  encode_element(type, value).copy(reinterpret_cast<char*>(&bits), sizeof bits);
  return bits;
}

std::string indexed_elements(const Buffer& buffer, const std::string& text, const Bindings& scope) {
  std::vector<std::string> names{"i"};
  std::vector<Value> values{std::int64_t{0}};
  for (const auto& [name, value] : scope) {
    if (name == "i") continue;
    names.push_back(name);
    values.push_back(value);
  }
  const BoundExpression expression = Expression(text).bind(names);
  std::string bytes;
  bytes.reserve(buffer.bytes());
  for (std::int64_t i = 0; i < buffer.count; ++i) {
    values[0] = i;
    bytes += encode_element(buffer.type, expression.evaluate(values));
  }
  return bytes;
}

}  // namespace

InputFiller::InputFiller(const Buffer& buffer, const ArrayRules& rules, const Bindings& scope,
                         std::uint64_t seed) try
    : kind_(rules.fill), seed_(seed), mean_(rules.mean), deviation_(rules.deviation) {
  if (kind_ == Fill::Kind::File) bytes_ = read_array_file(rules.fill_source, buffer.type, buffer.count);
  if (kind_ == Fill::Kind::Index) bytes_ = indexed_elements(buffer, rules.fill_source, scope);
  if (kind_ == Fill::Kind::Permutation) {
    if (is_float(buffer.type)) throw InputError("a permutation needs an integer type");
    // This throws if the largest index does not fit the type.
    element_bits(buffer.type, std::max<std::int64_t>(buffer.count - 1, 0));
  }
  if (kind_ == Fill::Kind::Normal) {
    if (!is_float(buffer.type)) throw InputError("a normal distribution needs a floating-point type");
    if (deviation_ <= 0) throw InputError("the standard deviation must be above zero");
    // No value is six deviations from the mean. This throws if one could overflow the type.
    element_bits(buffer.type, std::abs(mean_) + 6 * deviation_);
  }
  if (!rules.low) return;
  first_ = element_bits(buffer.type, *rules.low);
  range_ = 1;
  if (!rules.high) return;
  low_ = as_number(*rules.low).value();
  high_ = as_number(*rules.high).value_or(low_);
  if (low_ >= high_) throw InputError("the random range is empty");
  const std::uint64_t last = element_bits(buffer.type, is_float(buffer.type) ? high_ : high_ - 1);
  range_ = ((last - first_) & (~std::uint64_t{0} >> (64 - 8 * size_of(buffer.type)))) + 1;
} catch (const InputError& error) {
  throw InputError(fmt::format("the fill of '{}': {}", buffer.name, error.what()));
}

void InputFiller::fill(Device& device, WorkerKernels& kernels, const ArrayView& array) const {
  if (kind_ == Fill::Kind::File || kind_ == Fill::Kind::Index) {
    device.upload(array.address, bytes_.data(), array.bytes());
  } else if (kind_ == Fill::Kind::Permutation) {
    kernels.fill_permutation(array, seed_);
  } else if (kind_ == Fill::Kind::Normal) {
    kernels.fill_normal(array, mean_, deviation_, seed_);
  } else if (kind_ == Fill::Kind::Random && is_float(array.type)) {
    kernels.fill_floats(array, low_, high_, seed_);
  } else {
    kernels.fill_integers(array, first_, range_, seed_);
  }
}

}  // namespace warptune
