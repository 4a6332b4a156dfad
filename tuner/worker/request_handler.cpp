#include "tuner/worker/request_handler.hpp"

#include <algorithm>

#include "db/base/precondition.hpp"
#include "db/model/timing_thresholds.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/worker/energy_meter.hpp"
#include "tuner/worker/sample_count.hpp"

namespace warptune {

namespace {

TimedWork timed_work(Device& device, Workload& arrays, BoundJob& bound) {
  const auto queue_setup = [&device, &arrays, &bound] {
    arrays.restore_in_place();
    // The setup runs every time, because a job may overwrite what it made, and finalists share scratch
    // arrays.
    bound.queue(SetupPart, device);
  };
  return {queue_setup, [&device, &bound] { bound.queue(TimedPart, device); },
          bound.command_count(SetupPart | TimedPart) + arrays.in_place_count()};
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
  copies_.clear();
  for (auto& workload : workloads_) workload.reset();
  return true;
}

Calibration RequestHandler::answer(const request::Calibrate& request) {
  kernels_.emplace(*device_, gpu_, request.worker_kernels);
  const auto on_batch = [this](int runs) { send_heartbeat_({WorkerPhase::Running, runs}); };
  return timer_.emplace(*device_, *kernels_, gpu_, on_batch).calibrate();
}

double RequestHandler::answer(const request::Prepare& request) {
  precondition(timer_.has_value(), "Calibrate comes before Prepare");
  copies_.clear();
  auto& workload = workloads_.at(static_cast<std::size_t>(request.workload));
  workload.emplace(*device_, *kernels_, modules_, request.plan);
  send_heartbeat_({WorkerPhase::Running});
  const double start_s = steady_s();
  try {
    workload->compute_expected();
  } catch (const InputError& error) {
    throw InputError(std::string("the reference is unfit: ") + error.what());
  }
  device_->synchronize();
  return steady_s() - start_s;
}

BoundJob RequestHandler::load(WorkloadId id, const Candidate& candidate) {
  workload(id).grow_scratch(candidate.job);
  BoundJob bound = workload(id).bind(candidate);
  send_heartbeat_({WorkerPhase::Running});
  return bound;
}

Measurement RequestHandler::verify(WorkloadId id, const Candidate& candidate, BoundJob& bound) {
  Measurement measurement;
  const double start_s = steady_s();
  measurement.wrong = workload(id).verify(candidate.job, bound);
  measurement.run_s = steady_s() - start_s;
  return measurement;
}

std::vector<Workload*> RequestHandler::timing_workloads() {
  constexpr std::int64_t max_copies = timing_thresholds.workload_copies;
  Workload& tuned = workload(WorkloadId::Tuned);
  if (tuned.bytes() > timing_thresholds.small_workload_bytes) {
    copies_.clear();
  } else if (copies_.empty() && device_->free_bytes() > 8 * max_copies * tuned.bytes()) {
    while (std::ssize(copies_) < max_copies) copies_.push_back(tuned.copy_for_timing());
  }
  std::vector<Workload*> all{&tuned};
  for (Workload& copy : copies_) all.push_back(&copy);
  return all;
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
  const TimedWork work = timed_work(*device_, workload(WorkloadId::Tuned), bound);
  std::vector<double> samples_us;
  Timing& timing = measurement.timing;
  while (const int wanted = samples_wanted(timing, first_us, request.best_us)) {
    for (const double us : timer_->time(std::vector(wanted, &work), request.cache)) samples_us.push_back(us);
    const int before = timing.samples;
    timing = summarize(samples_us);
    if (timing.samples == before) throw Error("the GPU's timer gives no times above zero");
  }
  if (samples_us.empty()) timing = summarize({&first_us, 1});
  return measurement;
}

std::vector<std::vector<double>> RequestHandler::answer(const request::Sample& request) {
  const std::size_t count = request.candidates.size();
  const auto grow_scratch = [&](Workload& arrays) {
    for (const Candidate& candidate : request.candidates) arrays.grow_scratch(candidate.job);
  };
  grow_scratch(workload(WorkloadId::Tuned));
  const std::vector<Workload*> workloads = timing_workloads();
  std::deque<BoundJob> jobs;
  std::vector<TimedWork> works;
  for (Workload* arrays : workloads) {
    grow_scratch(*arrays);
    for (const Candidate& candidate : request.candidates)
      works.push_back(timed_work(*device_, *arrays, jobs.emplace_back(arrays->bind(candidate))));
  }

  // Each round is shuffled, so that no candidate always has the same place in a batch or the same
  // predecessor.
  std::vector<const TimedWork*> order;
  for (int round = 0; round < request.rounds; ++round) {
    const std::size_t first = rounds_taken_++ % workloads.size() * count;
    for (std::size_t i = 0; i < count; ++i) order.push_back(&works[first + i]);
    std::shuffle(order.end() - std::ssize(request.candidates), order.end(), shuffler_);
  }
  const std::vector<double> times_us = timer_->time(order, request.cache);
  std::vector<std::vector<double>> samples_us(count);
  for (std::size_t i = 0; i < order.size(); ++i)
    samples_us[(order[i] - works.data()) % count].push_back(times_us[i]);
  return samples_us;
}

double RequestHandler::answer(const request::Energy& request) {
  BoundJob bound = load(WorkloadId::Tuned, request.candidate);
  const TimedWork work = timed_work(*device_, workload(WorkloadId::Tuned), bound);
  const double job_us = timer_->time({&work}, CacheMode::Warm)[0];
  return measure_energy_j(*device_, work.queue_timed, job_us,
                          [this] { send_heartbeat_({WorkerPhase::Running}); });
}

DeviceConditions RequestHandler::answer(const request::Conditions& request) {
  if (request.need_energy) device_->energy_j();
  return device_->conditions();
}

}  // namespace warptune
