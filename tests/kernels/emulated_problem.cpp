#include "tests/kernels/emulated_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/cpu_device/cpu_device.hpp"
#include "tuner/driver/bound_job.hpp"

namespace warptune::testing {

namespace {

constexpr int emulated_arch = 75;

const Argument& argument_named(const Spec& spec, const std::string& name) {
  return *std::find_if(spec.arguments.begin(), spec.arguments.end(),
                       [&](const Argument& each) { return each.name == name; });
}

std::string random_contents(const Buffer& buffer, Fill::Kind kind, std::mt19937_64& random) {
  std::string bytes;
  if (kind == Fill::Kind::Permutation) {
    std::vector<std::int64_t> order(static_cast<std::size_t>(buffer.count));
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    for (const std::int64_t index : order) bytes += encode_element(buffer.type, index);
  } else if (is_float(buffer.type)) {
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (std::int64_t i = 0; i < buffer.count; ++i) bytes += encode_element(buffer.type, uniform(random));
  } else {
    for (std::int64_t i = 0; i < buffer.bytes(); ++i) bytes += static_cast<char>(random());
  }
  return bytes;
}

template <class Real>
double real_at(const std::string& bytes, std::size_t offset) {
  Real value = 0;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

std::optional<std::size_t> first_difference(const std::string& actual, const std::string& expected,
                                            ElementType type, double tolerance) {
  const std::size_t size = size_of(type);
  const auto read = type == ElementType::F64 ? real_at<double> : real_at<float>;
  for (std::size_t at = 0; at < expected.size(); at += size) {
    const bool matches = tolerance > 0 ? std::abs(read(actual, at) - read(expected, at)) <= tolerance
                                       : actual.compare(at, size, expected, at, size) == 0;
    if (!matches) return at / size;
  }
  return std::nullopt;
}

}  // namespace

EmulatedProblem::EmulatedProblem(Spec spec, Gpu gpu, const std::string& size)
    : spec_(std::move(spec)),
      gpu_(std::move(gpu)),
      problem_(parse_problem(size, spec_)),
      platform_(make_cpu_platform({})),
      device_(platform_->open(0)) {
  const Bindings scope = make_scope(spec_, gpu_, problem_, default_config(spec_));
  const Job job = make_reference_job(spec_, scope);
  std::seed_seq seed(size.begin(), size.end());
  std::mt19937_64 random(seed);
  for (const Buffer& buffer : job.buffers) {
    if (buffer.role != Role::Input) continue;
    arrays_[buffer.name] = random_contents(buffer, argument_named(spec_, buffer.name).fill.kind, random);
  }
  arrays_ = run(job, make_reference_program(spec_, scope, job, emulated_arch));
}

bool EmulatedProblem::is_legal(const Config& config) const {
  return !broken_rule(spec_, make_scope(spec_, gpu_, problem_, config));
}

std::string EmulatedProblem::fault_of(const Config& config) {
  const Bindings scope = make_scope(spec_, gpu_, problem_, config);
  const Job job = make_job(spec_, scope);
  const Arrays actual = run(job, make_program(spec_, scope, job, emulated_arch));
  for (const Buffer& buffer : job.buffers) {
    if (buffer.role == Role::Scratch) continue;
    const Expression absolute = argument_named(spec_, buffer.name).tolerance.value_or(Tolerance{}).absolute;
    const double tolerance = buffer.role == Role::Input || absolute.empty() ? 0 : absolute.number(scope);
    if (const auto at =
            first_difference(actual.at(buffer.name), arrays_.at(buffer.name), buffer.type, tolerance)) {
      return fmt::format("{}[{}] is wrong", buffer.name, *at);
    }
  }
  return "";
}

EmulatedProblem::Arrays EmulatedProblem::run(const Job& job, const Program& program) {
  std::vector<DevicePointer> memory;
  for (const Buffer& buffer : job.buffers) {
    memory.push_back(device_->allocate(buffer.bytes()));
    device_->set(memory.back(), 0xff, buffer.bytes());
    if (buffer.role == Role::Input)
      device_->upload(memory.back(), arrays_.at(buffer.name).data(), buffer.bytes());
  }

  const Image image{.source = program};
  BoundJob bound(job);
  if (const auto error = bound.attach(device_->load(image), image)) throw Error(*error);
  for (std::size_t i = 0; i < memory.size(); ++i) bound.address(i) = memory[i];
  bound.bind_arrays(AllParts, *device_);
  bound.queue(AllParts, *device_);

  Arrays arrays;
  for (std::size_t i = 0; i < memory.size(); ++i) {
    std::string& bytes = arrays[job.buffers[i].name];
    bytes.resize(static_cast<std::size_t>(job.buffers[i].bytes()));
    device_->download(bytes.data(), memory[i], job.buffers[i].bytes());
    device_->release(memory[i]);
  }
  return arrays;
}

}  // namespace warptune::testing
