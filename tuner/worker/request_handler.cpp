#include "tuner/worker/request_handler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/base/precondition.hpp"
#include "db/model/timing_thresholds.hpp"
#include "tuner/driver/shared_library.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/worker/energy_meter.hpp"
#include "tuner/worker/sample_count.hpp"

namespace warptune {
namespace {

std::function<double()> own_timer_of(const BoundJob& job) {
  const KernelLaunch* launch = job.self_timed_launch();
  if (launch == nullptr) return nullptr;
  return [launch] {
    const double time_ms = static_cast<const HostFunction*>(launch->function)->returned_number();
    if (time_ms > 0 && std::isfinite(time_ms)) return time_ms * 1e3;
    throw DeviceError(
        DeviceError::Kind::Refused,
        fmt::format("the function must return its time in milliseconds, and returned {}", time_ms));
  };
}

}  // namespace

RequestHandler::RequestHandler(std::unique_ptr<Device> device, Gpu gpu,
                               std::function<void(Heartbeat)> send_heartbeat)
    : device_(std::move(device)),
      gpu_(std::move(gpu)),
      send_heartbeat_(std::move(send_heartbeat)),
      modules_(*device_) {}

bool RequestHandler::device_is_usable() noexcept {
  try {
    device_->synchronize();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

Workload& RequestHandler::workload(WorkloadId id) {
  std::optional<Workload>& workload = workloads_.at(static_cast<std::size_t>(id));
  precondition(workload.has_value(), "the workload has been prepared");
  return *workload;
}

std::int64_t RequestHandler::answer(const request::FreeBytes& /*request*/) { return device_->free_bytes(); }

bool RequestHandler::answer(const request::ReleaseWorkloads& /*request*/) {
  for (auto& workload : workloads_) workload.reset();
  staging_ = {};
  modules_.forget_captures();
  return true;
}

Calibration RequestHandler::answer(const request::Calibrate& request) {
  kernels_.emplace(*device_, gpu_, request.worker_kernels);
  const auto on_batch = [this](int runs) { send_heartbeat_({WorkerPhase::Running, runs}); };
  return timer_.emplace(*device_, *kernels_, gpu_, on_batch).calibrate();
}

PreparedWorkload RequestHandler::compute_expected(Workload& arrays) {
  send_heartbeat_({WorkerPhase::Running});
  const double start_s = steady_s();
  PreparedWorkload prepared = with_context([] { return std::string("the reference is unfit"); },
                                           [&] { return arrays.compute_expected(); });
  device_->synchronize();
  prepared.reference_s = steady_s() - start_s;
  return prepared;
}

std::optional<std::string> RequestHandler::answer(const request::Stage& request) {
  const auto index = static_cast<std::size_t>(request.workload);
  workloads_.at(index).reset();
  staging_[index] = {};
  staging_[index] = DeviceMemory(*device_, request.bytes);
  return device_->share(staging_[index].address());
}

bool RequestHandler::answer(const request::Upload& request) {
  const DeviceMemory& staging = staging_.at(static_cast<std::size_t>(request.workload));
  precondition(request.offset + std::ssize(request.bytes) <= staging.bytes(),
               "the bytes fit the staging memory");
  device_->upload(staging.address() + request.offset, request.bytes.data(), std::ssize(request.bytes));
  return true;
}

PreparedWorkload RequestHandler::answer(const request::Prepare& request) {
  precondition(timer_.has_value(), "Calibrate comes before Prepare");
  for (auto& each : workloads_) {
    if (each) each->drop_placements();
  }
  const auto index = static_cast<std::size_t>(request.workload);
  return compute_expected(
      workloads_.at(index).emplace(*device_, *kernels_, modules_, request.plan, staging_[index]));
}

bool RequestHandler::answer(const request::Reseed& request) {
  Workload& tuned = workload(WorkloadId::Tuned);
  if (!tuned.set_seed(request.seed)) return false;
  compute_expected(tuned);
  return true;
}

BoundJob RequestHandler::load(WorkloadId id, const Candidate& candidate) {
  workload(id).grow_scratch(candidate.job);
  BoundJob bound = workload(id).bind(candidate);
  send_heartbeat_({WorkerPhase::Running});
  return bound;
}

Measurement RequestHandler::verify(WorkloadId id, const Candidate& candidate, BoundJob& bound) {
  const double start_s = steady_s();
  Measurement measurement = workload(id).verify(candidate.job, bound);
  measurement.run_s = steady_s() - start_s;
  if (workload(id).returns_outputs() && measurement.wrong.empty()) {
    send_heartbeat_({WorkerPhase::Loading});
    measurement.outputs = workload(id).outputs();
  }
  return measurement;
}

std::vector<std::vector<double>> RequestHandler::time_in_turns(std::span<BoundJob> jobs, int rounds,
                                                               CacheMode cache) {
  Workload& arrays = workload(WorkloadId::Tuned);
  const std::int64_t placements = arrays.make_placements();
  std::vector<TimedWork> works;
  for (std::int64_t round = 0; round < std::min<std::int64_t>(rounds, placements); ++round) {
    const std::int64_t placement = (rounds_taken_ + round) % placements;
    for (BoundJob& job : jobs) {
      if (job.needs_rehearsal()) {
        send_heartbeat_({WorkerPhase::Running, 2});
        arrays.rehearse(job, placement);
      }
      works.push_back({[&arrays, &job, placement] { arrays.queue_setup(job, placement); },
                       [this, &job] { job.queue(TimedPart, *device_); },
                       arrays.setup_command_count(job) + job.command_count(TimedPart), own_timer_of(job)});
    }
  }
  rounds_taken_ += rounds;

  // Each round is shuffled, because the last sample of a batch is about 0.1 µs shorter than the others.
  std::vector<const TimedWork*> order;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < jobs.size(); ++i) order.push_back(&works[order.size() % works.size()]);
    std::shuffle(order.end() - std::ssize(jobs), order.end(), shuffler_);
  }
  const std::vector<double> times_us = timer_->time(order, cache);
  std::vector<std::vector<double>> samples_us(jobs.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    samples_us[(order[i] - works.data()) % jobs.size()].push_back(times_us[i]);
  return samples_us;
}

Measurement RequestHandler::answer(const request::Verify& request) {
  BoundJob bound = load(request.workload, request.candidate);
  return verify(request.workload, request.candidate, bound);
}

Measurement RequestHandler::answer(const request::Measure& request) {
  BoundJob bound = load(WorkloadId::Tuned, request.candidate);
  Measurement measurement = verify(WorkloadId::Tuned, request.candidate, bound);
  if (!measurement.wrong.empty()) return measurement;
  if (const KernelLaunch* launch = bound.main_launch()) measurement.occupancy = device_->occupancy(*launch);

  const double first_us = device_->elapsed_us(0, 1);
  const int fixed_samples = request.details.samples;
  std::vector<double> samples_us;
  Timing& timing = measurement.timing;
  // The first run of a function that times itself says nothing about its time.
  const double best_us = bound.self_timed_launch() != nullptr ? 0 : request.best_us;
  while (const int wanted = fixed_samples > 0 ? fixed_samples - static_cast<int>(samples_us.size())
                                              : samples_wanted(timing, first_us, best_us)) {
    std::ranges::copy(time_in_turns({&bound, 1}, wanted, request.cache).front(),
                      std::back_inserter(samples_us));
    const int before = timing.samples;
    timing = summarize(samples_us);
    if (timing.samples == before) throw Error("the GPU's timer gives no times above zero");
  }
  if (samples_us.empty()) timing = summarize({&first_us, 1});
  if (fixed_samples > 0) measurement.details.samples_us = std::move(samples_us);
  if (request.details.energy) {
    measurement.details.energy_j = answer(request::Energy{request.candidate});
    measurement.details.state = device_->state();
  }
  return measurement;
}

std::vector<std::vector<double>> RequestHandler::answer(const request::Sample& request) {
  Workload& arrays = workload(WorkloadId::Tuned);
  for (const Candidate& candidate : request.candidates) arrays.grow_scratch(candidate.job);
  std::vector<BoundJob> jobs;
  jobs.reserve(request.candidates.size());
  for (const Candidate& candidate : request.candidates) jobs.push_back(arrays.bind(candidate));
  return time_in_turns(jobs, request.rounds, request.cache);
}

double RequestHandler::answer(const request::Energy& request) {
  BoundJob bound = load(WorkloadId::Tuned, request.candidate);
  Workload& arrays = workload(WorkloadId::Tuned);
  std::function<void()> queue_setup;
  if (arrays.setup_command_count(bound) > 0) queue_setup = [&] { arrays.queue_setup(bound, 0); };
  return measure_energy_j(
      *device_, queue_setup, [&] { bound.queue(TimedPart, *device_); },
      [this] { send_heartbeat_({WorkerPhase::Running}); });
}

CounterReadings RequestHandler::answer(const request::Count& request) try {
  BoundJob bound = load(WorkloadId::Tuned, request.candidate);
  Workload& arrays = workload(WorkloadId::Tuned);
  const auto queue_job = [&] { bound.queue(TimedPart, *device_); };
  const auto queue_setup = [&] {
    send_heartbeat_({WorkerPhase::Running, 2});
    if (request.cache == CacheMode::Warm) arrays.rehearse(bound, 0);
    arrays.queue_setup(bound, 0);
    if (request.cache == CacheMode::Cold) timer_->flush_l2();
  };
  const bool is_one_kernel = bound.command_count(TimedPart) == 1 && bound.main_launch() != nullptr;
  return {device_->counters(queue_setup, queue_job, is_one_kernel)};
} catch (const CountersUnavailable& error) {
  return {.obstacle = error.what()};
}

DeviceConditions RequestHandler::answer(const request::Conditions& request) {
  if (request.need_energy) device_->energy_j();
  DeviceConditions now = device_->conditions();
  now.launch_blocking = launches_block();
  if (request.caller_has_context && now.processes == 2) now.contended = false;
  return now;
}

}  // namespace warptune
