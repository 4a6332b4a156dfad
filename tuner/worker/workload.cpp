#include "tuner/worker/workload.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/precondition.hpp"
#include "db/base/words.hpp"
#include "db/model/timing_thresholds.hpp"
#include "db/spec/load/array_file.hpp"

namespace warptune {

namespace {

constexpr std::int64_t guard_bytes = std::int64_t{64} * 1024;

std::uint64_t array_seed(std::uint64_t seed, std::size_t index, std::size_t field = 0) {
  return (seed + 1) * 0xd1342543de82ef95 + (index << 48) + (field << 36);
}

}  // namespace

double workload_bytes(const std::vector<Buffer>& buffers, bool compare) {
  double bytes = 0;
  for (const Buffer& buffer : buffers) {
    const int copies = 1 + (compare && is_compared(buffer.role) ? 1 : 0) +
                       (buffer.role == Role::InOut ? 1 : 0) + (buffer.fields.empty() ? 0 : 1);
    bytes += static_cast<double>(buffer.bytes()) * copies + 2 * guard_bytes;
  }
  return bytes;
}

std::int64_t Workload::Array::stride() const {
  constexpr std::int64_t page_bytes = 4096;
  return (memory.bytes() + page_bytes - 1) / page_bytes * page_bytes;
}

ArrayView Workload::Array::view(std::int64_t placement) const {
  const DevicePointer start =
      placement == 0 ? memory.address() : copies.address() + (placement - 1) * stride();
  return {start + guard_bytes, buffer.type, buffer.count};
}

Workload::Workload(Device& device, WorkerKernels& kernels, ModuleCache& modules, WorkloadPlan plan,
                   const DeviceMemory& staging)
    : device_(device),
      kernels_(kernels),
      modules_(modules),
      plan_(std::move(plan)),
      arrays_(plan_.buffers.size()) {
  precondition(plan_.rules.size() == plan_.buffers.size(), "each buffer has its rules");
  std::size_t check_count = arrays_.size() + 1;
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    Array& array = arrays_[i];
    const Buffer& buffer = array.buffer = plan_.buffers[i];

    array.memory = DeviceMemory(device, buffer.bytes() + 2 * guard_bytes);
    place_guards(i);
    array.columns.emplace_back(buffer);
    for (const ItemField& field : buffer.fields) {
      if (buffer.role != Role::Scratch) array.columns.emplace_back(device, kernels, buffer, field);
    }
    const std::optional<std::int64_t>& staged = plan_.rules[i].staged_contents;
    const std::int64_t bytes = buffer.bytes() + vector_slack;
    if (buffer.role == Role::InOut)
      array.initial = staged ? staging.part(*staged, bytes) : DeviceMemory(device, bytes);
    if (plan_.compare && is_compared(buffer.role)) add_expected(i, staging);
    if (staged) {
      array.given = staging.part(*staged, buffer.bytes());
    } else if (buffer.role == Role::Input || buffer.role == Role::InOut) {
      add_fillers(i);
    }
    check_count += array.expected.size();
  }
  checks_ = DeviceMemory(device, static_cast<std::int64_t>(sizeof(ArrayCheck) * check_count));
  set_seeds(plan_.seed);
  device.synchronize();
  for (const auto* candidate : {&plan_.initializer, &plan_.reference}) {
    if (*candidate) modules.load((*candidate)->image);
  }
}

void Workload::add_fillers(std::size_t index) {
  Array& array = arrays_[index];
  const auto add = [&](const Column& column, const ArrayRules& rules) {
    array.fillers.emplace_back(&column, InputFiller(column.buffer(), rules, plan_.scope, 0));
  };
  const ArrayRules& rules = plan_.rules[index];
  if (array.buffer.fields.empty() || rules.fill != Fill::Kind::Random) return add(array.columns[0], rules);
  // The padding between the fields is zero.
  add(array.columns[0], {.fill = Fill::Kind::Constant, .low = std::int64_t{0}});
  for (std::size_t field = 1; field < array.columns.size(); ++field)
    add(array.columns[field], plan_.field_rules.at(index).at(field - 1));
}

void Workload::add_expected(std::size_t index, const DeviceMemory& staging) {
  Array& array = arrays_[index];
  const Buffer& buffer = array.buffer;
  const ArrayRules& rules = plan_.rules[index];
  if (rules.staged_expected) array.right = staging.part(*rules.staged_expected, buffer.bytes());
  if (!rules.expected_file.empty()) {
    const std::string bytes = read_array_file(rules.expected_file, buffer.type, buffer.count);
    array.right = DeviceMemory(device_, buffer.bytes() + vector_slack);
    device_.upload(array.right.address(), bytes.data(), buffer.bytes());
  }
  if (buffer.fields.empty())
    array.expected.emplace_back(device_, kernels_, array.columns[0], rules, array.right.address());
  for (std::size_t field = 1; field < array.columns.size(); ++field)
    array.expected.emplace_back(device_, kernels_, array.columns[field],
                                plan_.field_rules.at(index).at(field - 1), array.right.address());
}

void Workload::set_seeds(std::uint64_t seed) {
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    for (std::size_t field = 0; field < arrays_[i].fillers.size(); ++field)
      arrays_[i].fillers[field].second.set_seed(array_seed(seed, i, field));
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
    if (array.buffer.role != Role::Scratch)
      throw DeviceError(
          DeviceError::Kind::Refused,
          fmt::format("'{}' is longer than it is for any of the spec's values", array.buffer.name));
    drop_placements();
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
  if (bound.needs_rehearsal()) {
    reset_for(candidate.job, true);
    bound.queue(AllParts, device_);
  }
  return bound;
}

void Workload::fill_inputs() {
  for (const Array& array : arrays_) {
    for (const auto& each : array.fillers)
      each.first->write(array.view().address,
                        [&](const ArrayView& dense) { each.second.fill(device_, kernels_, dense); });
    if (array.given.bytes() != 0)
      device_.copy(array.view().address, array.given.address(), array.given.bytes());
  }
  if (plan_.initializer) bind(*plan_.initializer).queue(SetupPart, device_);
  for (const Array& array : arrays_) {
    if (array.buffer.role == Role::InOut && !array.fillers.empty())
      device_.copy(array.initial.address(), array.view().address, array.buffer.bytes());
  }
  const std::vector<ArrayCheck> checks = check_arrays(false);
  for (std::size_t i = 0; i < arrays_.size(); ++i) arrays_[i].checksum = checks[i].checksum;
}

bool Workload::set_seed(std::uint64_t seed) {
  const auto is_random = [](const Array& array) {
    return std::ranges::any_of(array.fillers, [](const auto& each) { return each.second.is_random(); });
  };
  if (std::ranges::none_of(arrays_, is_random) ||
      std::ranges::any_of(plan_.rules, &ArrayRules::expected_is_given))
    return false;
  drop_placements();
  set_seeds(seed);
  return true;
}

PreparedWorkload Workload::compute_expected() {
  fill_inputs();
  if (plan_.reference) {
    grow_scratch(plan_.reference->job);
    BoundJob reference = bind(*plan_.reference);
    reset_for(plan_.reference->job, true);
    reference.queue(AllParts, device_);
    if (const std::string wrong = describe_errors(check_arrays(false)); !wrong.empty())
      throw InputError("it " + wrong);
  }
  if (!plan_.compare) return {};

  // One array may rightly be all zeros, or stay as it was. That is a weakness only if it holds for all of
  // them.
  using enum ExpectedOutput::Outcome;
  using enum CheckWeakness::Kind;
  PreparedWorkload prepared;
  std::vector<CheckWeakness>& weaknesses = prepared.weaknesses;
  bool all_zeros = true, all_unchanged = true;
  for (Array& array : arrays_) {
    if (array.expected.empty()) continue;
    // The outcome for an array of structs is that of its strictest field.
    ExpectedOutput::Outcome zeros = Right, unchanged = Right;
    const auto join = [](auto& all, auto one) { all = all == Rejected || one == Right ? all : one; };
    for (ExpectedOutput& column : array.expected) {
      const ExpectedOutput::Strictness found = column.take(array.view().address, array.initial.address());
      join(zeros, found.zeros);
      join(unchanged, found.unchanged);
    }
    if (zeros == WronglyPasses) weaknesses.push_back({ZerosPass, array.buffer.name});
    if (unchanged == WronglyPasses) weaknesses.push_back({NoOpPasses, array.buffer.name});
    if (unchanged != Rejected && zeros == Rejected) prepared.already_right.push_back(array.buffer.name);
    if (unchanged == Rejected) prepared.changed.push_back(array.buffer.name);
    all_zeros &= zeros == Right;
    all_unchanged &= unchanged == Right;
  }
  if (all_zeros) weaknesses.push_back({ZerosPass});
  if (all_unchanged) weaknesses.push_back({NoOpPasses});
  return prepared;
}

void Workload::restore_in_place(std::int64_t placement) {
  for (const Array& array : arrays_) {
    if (array.buffer.role == Role::InOut)
      device_.copy(array.view(placement).address, array.initial.address(), array.buffer.bytes());
  }
}

void Workload::drop_placements() {
  device_.synchronize();
  for (Array& array : arrays_) array.copies = {};
  placements_ = 0;
}

std::int64_t Workload::make_placements() {
  if (placements_ != 0) return placements_;
  std::int64_t bytes = 1;
  for (const Array& array : arrays_) bytes += array.stride();
  const std::int64_t room = std::min(timing_thresholds.max_placement_bytes, device_.free_bytes() / 8);
  const std::int64_t copies = std::min(room / bytes, timing_thresholds.max_placements - 1);
  if (bytes > timing_thresholds.small_workload_bytes || copies == 0) return placements_ = 1;
  try {
    for (Array& array : arrays_) array.copies = DeviceMemory(device_, copies * array.stride());
  } catch (const DeviceError&) {
    drop_placements();
    return placements_ = 1;
  }
  for (const Array& array : arrays_) {
    const DevicePointer first = array.copies.address();
    device_.copy(first, array.memory.address(), array.memory.bytes());
    for (std::int64_t done = 1; done < copies; done *= 2)
      device_.copy(first + done * array.stride(), first, std::min(done, copies - done) * array.stride());
  }
  return placements_ = copies + 1;
}

void Workload::queue_setup(BoundJob& bound, std::int64_t placement) {
  for (std::size_t i = 0; i < arrays_.size(); ++i) bound.address(i) = arrays_[i].view(placement).address;
  bound.bind_addresses(SetupPart | TimedPart, device_);
  restore_in_place(placement);
  // The setup runs every time, because a job may overwrite what it made, and finalists share scratch arrays.
  bound.queue(SetupPart, device_);
}

void Workload::rehearse(BoundJob& bound, std::int64_t placement) {
  queue_setup(bound, placement);
  bound.queue(TimedPart, device_);
  device_.synchronize();
}

std::int64_t Workload::setup_command_count(const BoundJob& bound) const {
  return bound.command_count(SetupPart) + std::ranges::count(plan_.buffers, Role::InOut, &Buffer::role);
}

void Workload::reset_for(const Job& job, bool for_reference) {
  restore_in_place(0);
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    Array& array = arrays_[i];
    const Role role = array.buffer.role;
    if (role == Role::Scratch) {
      // Timing a candidate with a larger scratch array may have covered this one's guard.
      array.buffer = job.buffers[i];
      place_guards(i);
    }
    if (role == Role::Output && !array.expected.empty()) {
      for (const ExpectedOutput& column : array.expected) column.poison(array.view().address, for_reference);
    } else if (role == Role::Output || role == Role::Scratch) {
      device_.set(array.view().address, poison_byte, array.buffer.bytes());
    }
  }
}

std::vector<ArrayCheck> Workload::check_arrays(bool against_expected) {
  std::vector<ArrayCheck> checks(checks_.bytes() / sizeof(ArrayCheck));
  std::size_t next = arrays_.size();
  device_.set(checks_.address(), 0, checks_.bytes());
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const Array& array = arrays_[i];
    const DevicePointer found = checks_.address() + i * sizeof(ArrayCheck);
    kernels_.check_and_reset_guards(array.view(), guard_bytes, i, found);
    if (array.buffer.role == Role::Input) kernels_.checksum(array.view(), found);
    for (const ExpectedOutput& column : array.expected) {
      if (against_expected)
        column.queue_compare(array.view().address, checks_.address() + next++ * sizeof(ArrayCheck));
    }
  }
  device_.download(checks.data(), checks_.address(), checks_.bytes());
  return checks;
}

std::string Workload::describe_errors(const std::vector<ArrayCheck>& checks) const {
  std::vector<std::string> errors;
  std::size_t next = arrays_.size();
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const Array& array = arrays_[i];
    const std::string& name = array.buffer.name;
    std::string error;
    if (checks[i].written_after != 0) {
      error = fmt::format("wrote past the end of '{}'", name);
    } else if (checks[i].written_before != 0) {
      error = fmt::format("wrote before the start of '{}'", name);
    } else if (checks[i].checksum != array.checksum) {
      error = fmt::format("wrote into the input '{}'. If that is meant, give it the role inout", name);
    }
    for (const ExpectedOutput& column : array.expected) {
      if (const ArrayCheck& check = checks[next++]; error.empty() && check.failed())
        error = column.describe(array.view().address, check);
    }
    if (!error.empty()) errors.push_back(error);
  }
  return joined(errors, "; ");
}

std::map<std::string, std::string> Workload::outputs() {
  std::map<std::string, std::string> by_name;
  for (const Array& array : arrays_) {
    if (!is_compared(array.buffer.role)) continue;
    std::string& bytes = by_name[array.buffer.name] = std::string(array.buffer.bytes(), '\0');
    device_.download(bytes.data(), array.view().address, std::ssize(bytes));
  }
  return by_name;
}

Measurement Workload::verify(const Job& job, BoundJob& bound) {
  reset_for(job, false);
  bound.queue(SetupPart, device_);
  device_.record_event(0);
  bound.queue(TimedPart, device_);
  device_.record_event(1);
  bound.queue(FinishPart, device_);
  const std::vector<ArrayCheck> checks = check_arrays(plan_.compare);

  Measurement measurement{describe_errors(checks)};
  bool inputs_changed = false;
  for (std::size_t i = 0; i < arrays_.size(); ++i)
    inputs_changed |= checks[i].checksum != arrays_[i].checksum;
  for (std::size_t i = arrays_.size(); i + 1 < checks.size(); ++i)
    measurement.max_error = std::max(measurement.max_error.value_or(0), checks[i].max_difference);
  if (inputs_changed) fill_inputs();
  return measurement;
}

}  // namespace warptune
