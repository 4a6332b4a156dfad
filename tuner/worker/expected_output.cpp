#include "tuner/worker/expected_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warptune {
namespace {

/// Returns the poison for an output that may hold NaN. It is a NaN with a payload that no arithmetic
/// produces.
std::uint64_t unwritten_nan(ElementType type) {
  if (type == ElementType::F16) return 0xfd5a;
  if (type == ElementType::BF16) return 0xffda;
  if (size_of(type) == 1) return 0xff;
  return type == ElementType::F32 ? 0xffda5a5a : 0xfffa5a5a5a5a5a5a;
}

std::string text_of(ElementType type, const std::uint64_t& bits) {
  return element_text(type, {reinterpret_cast<const char*>(&bits), size_of(type)});
}

}  // namespace

ExpectedOutput::ExpectedOutput(Device& device, WorkerKernels& kernels, const Column& column,
                               const ArrayRules& rules, DevicePointer given)
    : device_(device),
      kernels_(kernels),
      column_(column),
      buffer_(column.buffer()),
      rules_(rules),
      is_given_(given != 0),
      check_(device, sizeof(ArrayCheck)) {
  buffer_.count = std::min(buffer_.count, rules.compared_count.value_or(buffer_.count));
  if (rules_.allow_nan && is_float(buffer_.type)) comparison_.unwritten_nan = unwritten_nan(buffer_.type);
  const std::int64_t bytes = buffer_.bytes() + vector_slack;
  contents_ =
      is_given_ && !column.is_field() ? DeviceMemory::borrowed(given, bytes) : DeviceMemory(device, bytes);
  if (is_given_ && column.is_field()) device.copy(contents_.address(), column.read(given), buffer_.bytes());
}

ArrayCheck ExpectedOutput::compare_now(DevicePointer actual) const {
  ArrayCheck check{};
  device_.set(check_.address(), 0, sizeof check);
  kernels_.compare(view(actual), contents_.address(), comparison_, check_.address());
  device_.download(&check, check_.address(), sizeof check);
  return check;
}

void ExpectedOutput::refuse_nans() const {
  const ArrayCheck nans = compare_now(contents_.address());
  if (nans.mismatches == 0) return;
  std::string message =
      fmt::format("it {} {} of the {} elements of '{}'{}, first at index {}",
                  rules_.allow_nan ? "leaves" : "gives NaN in", nans.mismatches, buffer_.count, buffer_.name,
                  rules_.allow_nan ? " unwritten" : "", ~nans.first_mismatch_inverted);
  if (buffer_.role == Role::Output && !is_given_)
    message +=
        fmt::format(". If it adds to '{}' or writes only a part of it, give that the role inout and a fill",
                    buffer_.name);
  if (!rules_.allow_nan)
    message +=
        fmt::format(". If NaN is the right answer, give '{}' the key \"allow_nan\": true", buffer_.name);
  throw InputError(message);
}

ExpectedOutput::Strictness ExpectedOutput::take(DevicePointer output, DevicePointer initial) {
  if (!is_given_) device_.copy(contents_.address(), column_.read(output), buffer_.bytes());
  initial = column_.read(initial);
  if (is_float(buffer_.type)) refuse_nans();

  // The scale of earlier inputs is kept if it is larger, because a single sum can be small by chance.
  comparison_.scale = std::max(comparison_.scale, compare_now(0).typical_difference());
  const double step = initial != 0 ? compare_now(initial).typical_difference() : 0;
  const ElementTolerance tolerance =
      rules_.tolerance.value_or(default_tolerance(buffer_.type, comparison_.scale, step));
  comparison_.absolute = tolerance.absolute;
  comparison_.relative = tolerance.relative;
  comparison_.total = tolerance.total;

  const auto outcome_of = [&](DevicePointer contents) {
    const ArrayCheck check = compare_now(contents);
    if (check.failed()) return Outcome::Rejected;
    return check.differences == 0 ? Outcome::Right : Outcome::WronglyPasses;
  };
  if (buffer_.count == 0) return {Outcome::Right, Outcome::Right};
  return {outcome_of(0), initial != 0 ? outcome_of(initial) : Outcome::Rejected};
}

void ExpectedOutput::poison(DevicePointer output, bool for_reference) const {
  column_.write(output, [&](const ArrayView& whole) {
    const ArrayView compared = view(whole.address);
    if (comparison_.unwritten_nan != 0) {
      kernels_.fill_integers(compared, comparison_.unwritten_nan, 1, 0);
    } else if (is_float(buffer_.type) || for_reference) {
      device_.set(compared.address, poison_byte, compared.bytes());
    } else {
      kernels_.poison_integers(compared, contents_.address());
    }
  });
}

void ExpectedOutput::queue_compare(DevicePointer output, DevicePointer check) const {
  kernels_.compare(view(column_.read(output)), contents_.address(), comparison_, check);
}

std::uint64_t ExpectedOutput::element_bits(DevicePointer array, std::uint64_t index) const {
  std::uint64_t bits = 0;
  const std::size_t size = size_of(buffer_.type);
  device_.download(&bits, array + index * size, static_cast<std::int64_t>(size));
  return bits;
}

std::string ExpectedOutput::advice(std::uint64_t got, std::uint64_t wanted, const ArrayCheck& check) const {
  if (is_float(buffer_.type) && check.max_relative_mismatch <= largest_rounding_error(buffer_.type)) {
    return fmt::format(
        ". The largest error is only {:.2g}. If that is rounding, give '{}' a \"tolerance\" above the "
        "present absolute {:.2g} and relative {:.2g}",
        check.max_difference, buffer_.name, comparison_.absolute, comparison_.relative);
  }
  // The poison is still there, perhaps with the right value added. If the reference added to its own poison
  // of -1 too, the sum is one more.
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * size_of(buffer_.type));
  const std::uint64_t added = (got - (wanted ^ 0x8080808080808080)) & mask;
  const bool kept_poison = is_float(buffer_.type) ? text_of(buffer_.type, got).ends_with("nan")
                                                  : added == 0 || ((added - wanted) & mask) <= 1;
  if (buffer_.role != Role::Output || !kept_poison) return {};
  return fmt::format(
      ". If the kernel is meant to add to '{}' or to write only a part of it, give that the role inout and a "
      "fill",
      buffer_.name);
}

std::string ExpectedOutput::describe(DevicePointer output, const ArrayCheck& check) const {
  if (check.mismatches == 0) {
    return fmt::format(
        "got '{}' wrong: its errors add up to {:.3g}, and the tolerance allows a total of {:.3g}",
        buffer_.name, std::ldexp(static_cast<double>(check.total_share), -32) * comparison_.total,
        comparison_.total);
  }
  const std::uint64_t index = ~check.first_mismatch_inverted;
  const std::uint64_t got = element_bits(column_.read(output), index);
  const std::uint64_t wanted = element_bits(contents_.address(), index);
  const bool unwritten = comparison_.unwritten_nan != 0 && got == comparison_.unwritten_nan;
  return fmt::format("got {} of the {} elements of '{}' wrong: [{}] is {}, not {}{}", check.mismatches,
                     buffer_.count, buffer_.name, index, unwritten ? "unwritten" : text_of(buffer_.type, got),
                     text_of(buffer_.type, wanted), advice(got, wanted, check));
}

}  // namespace warptune
