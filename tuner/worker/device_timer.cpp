#include "tuner/worker/device_timer.hpp"

#include "db/model/timing_thresholds.hpp"

namespace warptune {

DeviceTimer::DeviceTimer(Device& device, WorkerKernels& kernels, const Gpu& gpu,
                         std::function<void(int)> on_batch)
    : device_(device), kernels_(kernels), on_batch_(std::move(on_batch)) {
  if (gpu.l2_bytes == 0) return;
  zeros_ = DeviceMemory(device, timing_thresholds.l2_flush_factor * gpu.l2_bytes);
  device.set(zeros_.address(), 0, zeros_.bytes());
}

void DeviceTimer::flush_l2() {
  if (zeros_.bytes() != 0) kernels_.flush_l2(zeros_.address(), zeros_.bytes());
}

void DeviceTimer::queue_batch(std::span<const TimedWork* const> runs, CacheMode cache) {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    // An untimed run warms the cache, unless the same work has just run.
    if (cache == CacheMode::Warm && (i == 0 || runs[i] != runs[i - 1])) {
      runs[i]->queue_setup();
      runs[i]->queue_timed();
    }
    runs[i]->queue_setup();
    if (cache == CacheMode::Cold) flush_l2();
    device_.record_event(2 * i);
    runs[i]->queue_timed();
    device_.record_event(2 * i + 1);
  }
}

std::vector<double> DeviceTimer::time(const std::vector<const TimedWork*>& runs, CacheMode cache) {
  // Each run also has an L2 flush and two events.
  const auto commands = [&](std::size_t i) { return runs[i]->commands + 3; };
  std::vector<double> samples_us;
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    std::int64_t queued = commands(end++);
    if (runs[first]->own_time_us) {
      on_batch_(2);
      queue_batch({&runs[first], 1}, cache);
      samples_us.push_back(runs[first]->own_time_us());
      continue;
    }
    while (end < runs.size() && !runs[end]->own_time_us &&
           queued + commands(end) <= device_.max_gated_commands())
      queued += commands(end++);

    const auto batch = std::span(runs).subspan(first, end - first);
    on_batch_(static_cast<int>(batch.size()) * (cache == CacheMode::Warm ? 2 : 1));
    device_.queue_gated(kernels_.module(), [&] { queue_batch(batch, cache); });
    device_.synchronize();
    for (std::size_t i = 0; i < batch.size(); ++i) samples_us.push_back(device_.elapsed_us(2 * i, 2 * i + 1));
  }
  return samples_us;
}

Calibration DeviceTimer::calibrate() {
  const auto median_us = [&](std::size_t samples, const std::function<void()>& queue_timed) {
    // The first launch of a kernel loads it, which must not happen while the stream is gated.
    queue_timed();
    device_.synchronize();
    const TimedWork work{[] {}, queue_timed};
    return summarize(time(std::vector(samples, &work), CacheMode::Cold)).median_us;
  };
  Calibration calibration;
  calibration.floor_us = median_us(timing_thresholds.empty_kernel_samples, [&] { kernels_.empty_kernel(); });
  if (const auto own_us = device_.own_time_us([&] { kernels_.empty_kernel(); }))
    calibration.overhead_us = std::max(calibration.floor_us - *own_us, 0.0);

  const std::int64_t bytes = device_.calibration_copy_bytes();
  if (bytes == 0) return calibration;

  const DeviceMemory both(device_, 2 * bytes);
  // The data is random, because memory moves zeros with less power, and so sometimes faster.
  kernels_.fill_integers({both.address(), ElementType::U64, bytes / 8}, 0, 0, 1);
  const double copy_us = median_us(timing_thresholds.copy_samples,
                                   [&] { device_.copy(both.address() + bytes, both.address(), bytes); });
  if (copy_us > 0) calibration.copy_gbps = gbps(2 * static_cast<double>(bytes), copy_us);

  const auto peak_tflops = [&](ElementType type) {
    double flops = 0;
    const double time_us =
        median_us(1, [&] { flops = kernels_.multiply_add(type, both.address()); }) - calibration.floor_us;
    return time_us > 0 ? std::optional(tflops(flops, time_us)) : std::nullopt;
  };
  calibration.f32_tflops = peak_tflops(ElementType::F32);
  calibration.f64_tflops = peak_tflops(ElementType::F64);
  return calibration;
}

}  // namespace warptune
