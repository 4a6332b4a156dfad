#include "tuner/backend/local/worker_client.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/local/staging.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/worker/worker_kernels.hpp"

namespace warptune {

namespace {

/// The timeout of the worker's own kernels.
constexpr double housekeeping_limit_s = 60;

[[noreturn]] void throw_for_reference(const CandidateFailure& failure) {
  if (failure.inconclusive())
    throw InputError(fmt::format("the GPU has too little free memory for the arrays and their copies: {}",
                                 failure.what()));
  throw ReferenceFailed(
      fmt::format("the reference failed ({}): {}", name_of(failure.status()), failure.what()));
}

}  // namespace

WorkerClient::WorkerClient(int ordinal, CompilePool& pool, InterruptCheck interrupted, Notice notice,
                           GpuCallback on_gpu)
    : ordinal_(ordinal),
      pool_(pool),
      interrupted_(std::move(interrupted)),
      notice_(std::move(notice)),
      on_gpu_(std::move(on_gpu)) {
  retrying([&] { revive(); });
}

const Compiled& WorkerClient::await(const CompilePool::Future& compile) const {
  while (compile.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    if (interrupted_()) throw Interrupted();
  }
  return compile.get();
}

void WorkerClient::revive() {
  if (process_ == nullptr || !process_->alive()) {
    ready_ = false;
    const auto stop = [this] { return interrupted_() || steady_s() > abandon_at_s_; };
    process_ = std::make_unique<WorkerProcess>(stop, [this](double seconds) {
      constexpr double noticeable_s = 1;
      const double before_s = lock_wait_s_.fetch_add(seconds);
      if (before_s <= noticeable_s && before_s + seconds > noticeable_s)
        notice_(fmt::format("waiting for another tuner that is using device {}", ordinal_));
    });
  }
  if (ready_) return;
  try {
    start();
  } catch (const CandidateFailure& failure) {
    throw Error(fmt::format("cannot set up {} (driver {}, NVRTC {}): {}", info_.device.gpu.name,
                            info_.device.driver, info_.compiler, failure.what()));
  }
  ready_ = true;
}

const DeviceInfo& WorkerClient::own_device(const std::vector<DeviceInfo>& devices) const {
  const std::string& uuid = info_.device.uuid;
  if (ordinal_ < std::ssize(devices) && (uuid.empty() || devices[ordinal_].uuid == uuid))
    return devices[ordinal_];
  if (uuid.empty()) {
    throw InputError(
        fmt::format("there is no device {}: 'warptune devices' lists {}", ordinal_, devices.size()));
  }
  // When a card drops out, the driver renumbers the cards after it.
  const auto same = std::ranges::find(devices, uuid, &DeviceInfo::uuid);
  if (same == devices.end())
    throw Error(fmt::format("the driver no longer lists {} ({})", info_.device.gpu.name, uuid));
  return *same;
}

void WorkerClient::start() {
  info_.device = own_device(process_->devices());
  info_.compiler = pool_.info().version;
  if (info_.device.origin != Origin::Emulated) pool_.require_loadable();
  pool_.require_arch(info_.device.gpu.arch);

  // Compiling and creating the context take about equally long, so both run at once.
  Program program = worker_kernels_program(info_.device.gpu.arch);
  // Nothing can be measured before this compile has ended, so it may use several threads.
  if (std::stoi(info_.compiler) >= 13) program.options = {"--split-compile=4", "-Xptxas=--split-compile=4"};
  const CompilePool::Future kernels = pool_.compile(program);
  if (on_gpu_) std::exchange(on_gpu_, nullptr)(info_.device.gpu);
  process_->call(request::Open{info_.device.ordinal}, housekeeping_limit_s);
  const Compiled& compiled = await(kernels);
  if (!compiled.image) throw Error("warptune's own kernels did not compile: " + compiled.log);
  const request::Calibrate calibrate{image_for(info_.device, *compiled.image, program)};
  info_.calibration = process_->call(calibrate, housekeeping_limit_s);

  for (const auto& [workload, prepared] : prepared_) send(prepared);
}

PreparedWorkload WorkerClient::send(const Preparation& preparation) {
  send_staging(*process_, preparation.request.workload, preparation.staging, ordinal_);
  return process_->call(preparation.request, preparation.run_limit_s);
}

std::int64_t WorkerClient::free_bytes() { return call(request::FreeBytes{}, housekeeping_limit_s); }

void WorkerClient::release_workloads() noexcept {
  prepared_.clear();
  try {
    if (process_ != nullptr && process_->alive())
      process_->call(request::ReleaseWorkloads{}, housekeeping_limit_s);
  } catch (const std::exception&) {
    process_.reset();
  }
}

PreparedWorkload WorkerClient::prepare(WorkloadId workload, WorkloadPlan plan, Staging staging,
                                       double run_limit_s) {
  prepared_.erase(workload);
  Preparation preparation{{workload, std::move(plan)}, std::move(staging), run_limit_s};
  try {
    PreparedWorkload prepared = retrying([&] {
      revive();
      return send(preparation);
    });
    prepared_[workload] = std::move(preparation);
    return prepared;
  } catch (const CandidateFailure& failure) {
    throw_for_reference(failure);
  }
}

void WorkerClient::reseed(std::uint64_t seed) {
  auto& [prepare, staging, run_limit_s] = prepared_.at(WorkloadId::Tuned);
  try {
    if (call(request::Reseed{seed}, run_limit_s)) prepare.plan.seed = seed;
  } catch (const CandidateFailure& failure) {
    throw_for_reference(failure);
  }
}

}  // namespace warptune
