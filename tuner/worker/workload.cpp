#include "tuner/worker/workload.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/precondition.hpp"
#include "db/spec/load/array_file.hpp"

namespace warptune {

namespace {

constexpr std::int64_t guard_bytes = std::int64_t{64} * 1024;
/// The checking kernels read whole vectors of 16 bytes, so they may read this far past the end of an array.
constexpr std::int64_t vector_slack = 16;
/// Outputs are filled with this before a run, so that an unwritten element is a NaN in every float type.
constexpr unsigned char poison_byte = 0xFF;

}  // namespace

double workload_bytes(const std::vector<Buffer>& buffers, bool compare) {
  double bytes = 0;
  for (const Buffer& buffer : buffers) {
    const int copies =
        1 + (compare && is_compared(buffer.role) ? 1 : 0) + (buffer.role == Role::InOut ? 1 : 0);
    bytes += static_cast<double>(buffer.bytes()) * copies + 2 * guard_bytes;
  }
  return bytes;
}

ArrayView Workload::Array::view() const {
  return {memory.address() + guard_bytes, buffer.type, buffer.count};
}

Workload::Workload(Device& device, WorkerKernels& kernels, ModuleCache& modules, WorkloadPlan plan)
    : device_(device),
      kernels_(kernels),
      modules_(modules),
      plan_(std::move(plan)),
      arrays_(plan_.buffers.size()),
      checks_(device, static_cast<std::int64_t>(sizeof(ArrayCheck) * (arrays_.size() + 1))) {
  precondition(plan_.rules.size() == plan_.buffers.size(), "each buffer has its rules");
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    Array& array = arrays_[i];
    const Buffer& buffer = array.buffer = plan_.buffers[i];
    array.rules = plan_.rules[i];
    array.memory = DeviceMemory(device, buffer.bytes() + 2 * guard_bytes);
    place_guards(i);
    if (buffer.role == Role::InOut) array.initial = DeviceMemory(device, buffer.bytes() + vector_slack);
    if (plan_.compare && is_compared(buffer.role))
      array.expected = DeviceMemory(device, buffer.bytes() + vector_slack);
    if (buffer.role == Role::Input || buffer.role == Role::InOut) {
      array.filler.emplace(buffer, array.rules, plan_.scope,
                           (plan_.seed + 1) * 0xd1342543de82ef95 + (i << 48));
    }
    if (plan_.compare && !array.rules.expected_file.empty()) {
      const std::string bytes = read_array_file(array.rules.expected_file, buffer.type, buffer.count);
      device.upload(array.expected.address(), bytes.data(), buffer.bytes());
    }
  }
  device.synchronize();
  for (const auto* candidate : {&plan_.initializer, &plan_.reference}) {
    if (*candidate) modules.load((*candidate)->image);
  }
}

void Workload::place_guards(std::size_t index) {
  kernels_.check_and_reset_guards(arrays_[index].view(), guard_bytes, index, 0);
}

void Workload::grow_scratch(const Job& job) {
  precondition(job.buffers.size() == arrays_.size(), "the job has the workload's arrays");
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    Array& array = arrays_[i];
    const std::int64_t needed = job.buffers[i].bytes() + 2 * guard_bytes;
    if (needed <= array.memory.bytes()) continue;
    device_.synchronize();
    const std::int64_t before = array.memory.bytes();
    array.memory = {};
    try {
      array.memory = DeviceMemory(device_, needed);
    } catch (const DeviceError&) {
      array.memory = DeviceMemory(device_, before);
      place_guards(i);
      throw;
    }
    place_guards(i);
  }
}

BoundJob Workload::bind(const Candidate& candidate) {
  device_.synchronize();
  BoundJob bound(candidate.job);
  if (const auto too_large = bound.attach(modules_.load(candidate.image), candidate.image))
    throw DeviceError(DeviceError::Kind::Refused, *too_large);
  for (std::size_t i = 0; i < arrays_.size(); ++i) bound.address(i) = arrays_[i].view().address;
  bound.bind_arrays(AllParts, device_);
  return bound;
}

void Workload::fill_inputs() {
  for (const Array& array : arrays_) {
    if (array.filler) array.filler->fill(device_, kernels_, array.view());
  }
  if (plan_.initializer) bind(*plan_.initializer).queue(SetupPart, device_);
  for (const Array& array : arrays_) {
    if (array.buffer.role == Role::InOut)
      device_.copy(array.initial.address(), array.view().address, array.buffer.bytes());
  }
  const std::vector<ArrayCheck> checks = check_arrays(false);
  for (std::size_t i = 0; i < arrays_.size(); ++i) arrays_[i].checksum = checks[i].checksum;
}

void Workload::compute_expected() {
  fill_inputs();
  if (plan_.reference) {
    grow_scratch(plan_.reference->job);
    BoundJob reference = bind(*plan_.reference);
    reset_for(plan_.reference->job, false);
    reference.queue(AllParts, device_);
    const std::vector<ArrayCheck> checks = check_arrays(false);
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      const Array& array = arrays_[i];
      if (const std::string wrong = describe_error(array, checks[i]); !wrong.empty())
        throw InputError("it " + wrong);
      if (array.expected.bytes() == 0 || !array.rules.expected_file.empty()) continue;
      device_.copy(array.expected.address(), array.view().address, array.buffer.bytes());
    }
  }
  for (const Array& array : arrays_) {
    if (array.expected.bytes() == 0 || !is_float(array.buffer.type)) continue;
    const DevicePointer expected = array.expected.address();
    ArrayCheck nans{};
    device_.set(checks_.address(), 0, sizeof nans);
    kernels_.compare({expected, array.buffer.type, array.buffer.count}, expected, 0, 0, checks_.address());
    device_.download(&nans, checks_.address(), sizeof nans);
    if (nans.mismatches == 0) continue;
    throw InputError(
        fmt::format("it gives NaN in {} of the {} elements of '{}', first at index {}. If they are left "
                    "unwritten on purpose, "
                    "give '{}' the role inout and a fill",
                    nans.mismatches, array.buffer.count, array.buffer.name, ~nans.first_mismatch_inverted,
                    array.buffer.name));
  }
}

void Workload::restore_in_place() {
  for (const Array& array : arrays_) {
    if (array.buffer.role == Role::InOut)
      device_.copy(array.view().address, array.initial.address(), array.buffer.bytes());
  }
}

std::int64_t Workload::in_place_count() const {
  return std::ranges::count(arrays_, Role::InOut, [](const Array& array) { return array.buffer.role; });
}

std::int64_t Workload::bytes() const {
  std::int64_t sum = 0;
  for (const Array& array : arrays_) sum += array.memory.bytes();
  return sum;
}

Workload Workload::copy_for_timing() const {
  const auto copy_of = [&](const DeviceMemory& original) {
    if (original.bytes() == 0) return DeviceMemory();
    DeviceMemory copy(device_, original.bytes());
    device_.copy(copy.address(), original.address(), original.bytes());
    return copy;
  };
  Workload other(device_, kernels_, modules_, {});
  for (const Array& array : arrays_)
    other.arrays_.push_back({array.buffer, array.rules, copy_of(array.memory), copy_of(array.initial)});
  return other;
}

void Workload::reset_for(const Job& job, bool have_expected) {
  restore_in_place();
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    Array& array = arrays_[i];
    const Role role = array.buffer.role;
    if (role == Role::Scratch) {
      // Timing a candidate with a larger scratch array may have covered this one's guard.
      array.buffer = job.buffers[i];
      place_guards(i);
    }
    if (role == Role::Output && have_expected && !is_float(array.buffer.type)) {
      kernels_.poison_integers(array.view(), array.expected.address());
    } else if (role == Role::Output || role == Role::Scratch) {
      device_.set(array.view().address, poison_byte, array.buffer.bytes());
    }
  }
}

std::vector<ArrayCheck> Workload::check_arrays(bool against_expected) {
  std::vector<ArrayCheck> checks(arrays_.size() + 1);
  device_.set(checks_.address(), 0, checks_.bytes());
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const Array& array = arrays_[i];
    const DevicePointer found = checks_.address() + i * sizeof(ArrayCheck);
    kernels_.check_and_reset_guards(array.view(), guard_bytes, i, found);
    if (array.buffer.role == Role::Input) kernels_.checksum(array.view(), found);
    if (against_expected && is_compared(array.buffer.role)) {
      kernels_.compare(array.view(), array.expected.address(), array.rules.absolute, array.rules.relative,
                       found);
    }
  }
  device_.download(checks.data(), checks_.address(), checks_.bytes());
  return checks;
}

std::string Workload::describe_error(const Array& array, const ArrayCheck& checks) {
  const Buffer& buffer = array.buffer;
  if (checks.written_after != 0) return fmt::format("wrote past the end of '{}'", buffer.name);
  if (checks.written_before != 0) return fmt::format("wrote before the start of '{}'", buffer.name);
  if (checks.checksum != array.checksum) return fmt::format("wrote into the input '{}'", buffer.name);
  if (checks.mismatches == 0) return {};

  const std::uint64_t index = ~checks.first_mismatch_inverted;
  const auto element_at = [&](DevicePointer base) {
    std::string bytes(size_of(buffer.type), '\0');
    device_.download(bytes.data(), base + index * bytes.size(), std::ssize(bytes));
    return element_text(buffer.type, bytes);
  };
  return fmt::format("got {} of the {} elements of '{}' wrong: [{}] is {}, not {}", checks.mismatches,
                     buffer.count, buffer.name, index, element_at(array.view().address),
                     element_at(array.expected.address()));
}

std::string Workload::verify(const Job& job, BoundJob& bound) {
  reset_for(job, plan_.compare);
  bound.queue(SetupPart, device_);
  device_.record_event(0);
  bound.queue(TimedPart, device_);
  device_.record_event(1);
  bound.queue(FinishPart, device_);
  const std::vector<ArrayCheck> checks = check_arrays(plan_.compare);

  std::string wrong;
  bool inputs_changed = false;
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    inputs_changed |= checks[i].checksum != arrays_[i].checksum;
    const std::string fault = describe_error(arrays_[i], checks[i]);
    if (!fault.empty()) wrong += (wrong.empty() ? "" : "; ") + fault;
  }
  if (inputs_changed) fill_inputs();
  return wrong;
}

}  // namespace warptune
