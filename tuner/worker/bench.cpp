#include "tuner/worker/bench.hpp"

#include <algorithm>

#include "tuner/process/clock.hpp"
#include "tuner/worker/energy.hpp"
#include "tuner/worker/stopping.hpp"

namespace warptune {

namespace {

Lap lap_for(Workload& arrays, BoundJob& bound) {
  const auto before = [&arrays, &bound] {
    arrays.restore_in_place();
    // A job may consume what its setup made, and finalists share their scratch arrays.
    bound.setup();
  };
  return {before, [&bound] { bound.timed(); }, bound.launches() + arrays.in_place_count()};
}

}  // namespace

Bench::Bench(std::unique_ptr<Device> device, DeviceInfo info, std::function<void(Heartbeat)> announce)
    : device_(std::move(device)),
      info_(std::move(info)),
      announce_(std::move(announce)),
      modules_(*device_) {}

bool Bench::sound() noexcept {
  try {
    device_->synchronize();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

std::int64_t Bench::answer(const request::FreeBytes& /*request*/) {
  copies_.clear();
  for (auto& workload : workloads_) workload.reset();
  return device_->free_bytes();
}

Calibration Bench::answer(const request::Equip& request) {
  support_.emplace(*device_, info_.gpu, request.support);
  const auto on_batch = [this](int runs) { announce_({Phase::Running, runs}); };
  return timer_.emplace(*device_, *support_, info_, on_batch).calibrate();
}

double Bench::answer(const request::Prepare& request) {
  copies_.clear();
  auto& workload = workloads_.at(static_cast<std::size_t>(request.slot));
  workload.emplace(*device_, support_.value(), modules_, request.plan);
  announce_({Phase::Running});
  const double start_s = steady_s();
  try {
    workload->compute_expected();
  } catch (const InputError& error) {
    throw InputError(std::string("the reference is unfit: ") + error.what());
  }
  device_->synchronize();
  return steady_s() - start_s;
}

BoundJob Bench::load(Slot slot, const Candidate& candidate) {
  workload(slot).make_room(candidate.job);
  BoundJob bound = workload(slot).bind(candidate);
  announce_({Phase::Running});
  return bound;
}

Measurement Bench::verify(Slot slot, const Candidate& candidate, BoundJob& bound) {
  Measurement measurement;
  const double start_s = steady_s();
  measurement.wrong = workload(slot).verify(candidate.job, bound);
  measurement.run_s = steady_s() - start_s;
  return measurement;
}

std::vector<Workload*> Bench::placements() {
  // Where small arrays happen to lie in memory moves each candidate's time by a few percent, in its own way.
  constexpr std::int64_t small_bytes = std::int64_t{64} << 20;
  constexpr std::int64_t max_copies = 7;
  Workload& tuned = workload(Slot::Tuned);
  if (tuned.bytes() > small_bytes) {
    copies_.clear();
  } else if (copies_.empty() && device_->free_bytes() > 8 * max_copies * tuned.bytes()) {
    while (std::ssize(copies_) < max_copies) copies_.push_back(tuned.copy_for_timing());
  }
  std::vector<Workload*> all{&tuned};
  for (Workload& copy : copies_) all.push_back(&copy);
  return all;
}

Measurement Bench::answer(const request::Verify& request) {
  BoundJob bound = load(request.slot, request.candidate);
  return verify(request.slot, request.candidate, bound);
}

Measurement Bench::answer(const request::Measure& request) {
  BoundJob bound = load(Slot::Tuned, request.candidate);
  Measurement measurement = verify(Slot::Tuned, request.candidate, bound);
  if (!measurement.wrong.empty()) return measurement;
  measurement.occupancy = bound.occupancy();

  const double first_us = device_->elapsed_us(0, 1);
  const Lap lap = lap_for(workload(Slot::Tuned), bound);
  std::vector<double> samples_us;
  Timing& timing = measurement.timing;
  while (const int wanted = samples_wanted(timing, first_us, request.best_us)) {
    for (const double us : timer_->time(std::vector(wanted, &lap), request.cache)) samples_us.push_back(us);
    const int before = timing.samples;
    timing = summarize(samples_us);
    if (timing.samples == before) throw Error("the GPU's timer gives no times above zero");
  }
  if (samples_us.empty()) timing = summarize({&first_us, 1});
  return measurement;
}

std::vector<std::vector<double>> Bench::answer(const request::Sample& request) {
  const std::size_t count = request.candidates.size();
  const auto make_room = [&](Workload& arrays) {
    for (const Candidate& candidate : request.candidates) arrays.make_room(candidate.job);
  };
  make_room(workload(Slot::Tuned));
  const std::vector<Workload*> places = placements();
  std::deque<BoundJob> jobs;
  std::vector<Lap> laps;
  for (Workload* arrays : places) {
    make_room(*arrays);
    for (const Candidate& candidate : request.candidates)
      laps.push_back(lap_for(*arrays, jobs.emplace_back(arrays->bind(candidate))));
  }

  // Each round is shuffled, so that nobody always has the same place in a batch, or the same predecessor.
  std::vector<const Lap*> order;
  for (int round = 0; round < request.rounds; ++round) {
    const std::size_t first = rounds_taken_++ % places.size() * count;
    for (std::size_t i = 0; i < count; ++i) order.push_back(&laps[first + i]);
    std::shuffle(order.end() - std::ssize(request.candidates), order.end(), shuffler_);
  }
  const std::vector<double> times_us = timer_->time(order, request.cache);
  std::vector<std::vector<double>> samples_us(count);
  for (std::size_t i = 0; i < order.size(); ++i)
    samples_us[(order[i] - laps.data()) % count].push_back(times_us[i]);
  return samples_us;
}

double Bench::answer(const request::Energy& request) {
  BoundJob bound = load(Slot::Tuned, request.candidate);
  const Lap lap = lap_for(workload(Slot::Tuned), bound);
  const double job_us = timer_->time({&lap}, CacheMode::Warm)[0];
  return measure_energy_j(*device_, lap.timed, job_us, [this] { announce_({Phase::Running}); });
}

DeviceConditions Bench::answer(const request::Conditions& request) {
  if (request.need_energy) device_->energy_j();
  return device_->conditions();
}

}  // namespace warptune
