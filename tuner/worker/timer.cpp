#include "tuner/worker/timer.hpp"

#include <atomic>

namespace warptune {

namespace {

/// Holds the stream from its construction to its destruction.
class StreamHold {
 public:
  StreamHold(Support& support, unsigned& released, unsigned ticket) : released_(released), ticket_(ticket) {
    support.hold(&released, ticket);
  }
  ~StreamHold() { released_.store(ticket_); }
  StreamHold(const StreamHold&) = delete;
  StreamHold& operator=(const StreamHold&) = delete;

 private:
  std::atomic_ref<unsigned> released_;
  unsigned ticket_;
};

}  // namespace

Timer::Timer(Device& device, Support& support, const DeviceInfo& info, std::function<void(int)> on_batch)
    : device_(device),
      support_(support),
      on_batch_(std::move(on_batch)),
      emulated_(info.emulated),
      released_(static_cast<unsigned*>(device.allocate_shared(sizeof(unsigned)))) {
  if (info.gpu.l2_bytes == 0) return;
  // L2 does not replace strictly by age, so its own size would leave some lines behind.
  zeros_ = Memory(device, 2 * info.gpu.l2_bytes);
  device.set(zeros_.address(), 0, zeros_.bytes());
}

void Timer::time_batch(std::span<const Lap* const> laps, CacheMode cache, std::vector<double>& samples_us) {
  on_batch_(static_cast<int>(laps.size()) * (cache == CacheMode::Warm ? 2 : 1));
  {
    // Hold the stream until every mark is queued, or the host's launch delay is timed too.
    std::optional<StreamHold> hold;
    if (!emulated_) hold.emplace(support_, *released_, ++ticket_);
    for (std::size_t i = 0; i < laps.size(); ++i) {
      if (cache == CacheMode::Warm && (i == 0 || laps[i] != laps[i - 1])) {
        laps[i]->before();
        laps[i]->timed();
      }
      laps[i]->before();
      if (cache == CacheMode::Cold && zeros_.bytes() != 0) support_.evict(zeros_.address(), zeros_.bytes());
      device_.mark(2 * i);
      laps[i]->timed();
      device_.mark(2 * i + 1);
    }
  }
  device_.synchronize();
  for (std::size_t i = 0; i < laps.size(); ++i) samples_us.push_back(device_.elapsed_us(2 * i, 2 * i + 1));
}

std::vector<double> Timer::time(const std::vector<const Lap*>& laps, CacheMode cache) {
  // The GPU reads about 20 commands ahead. Behind a longer queue it fetches more in the middle of a lap,
  // which adds 0.7 µs and most of the noise.
  constexpr std::int64_t max_queued = 16;
  constexpr std::int64_t around_a_lap = 3;

  std::vector<double> samples_us;
  for (std::size_t first = 0, end = 0; first < laps.size(); first = end) {
    std::int64_t queued = 0;
    do {
      queued += laps[end++]->launches + around_a_lap;
    } while (end < laps.size() && !emulated_ && queued + laps[end]->launches + around_a_lap <= max_queued);
    time_batch(std::span(laps).subspan(first, end - first), cache, samples_us);
  }
  return samples_us;
}

Calibration Timer::calibrate() {
  const auto median_us = [&](const Lap& lap, std::size_t samples) {
    // The first launch of anything loads it, which must not happen while the stream is held.
    lap.timed();
    device_.synchronize();
    return summarize(time(std::vector(samples, &lap), CacheMode::Cold)).median_us;
  };
  Calibration calibration;
  calibration.floor_us = median_us({[] {}, [&] { support_.nothing(); }}, 9);
  if (emulated_) return calibration;

  constexpr std::int64_t gib = std::int64_t{1} << 30;
  const std::int64_t bytes = std::min(gib, device_.free_bytes() / 4) / 256 * 256;
  const Memory both(device_, 2 * bytes);
  // Random data: memory moves zeros with less power, and so sometimes faster.
  support_.fill_integers({both.address(), ElementType::U64, bytes / 8}, 0, 0, 1);
  const double copy_us =
      median_us({[] {}, [&] { device_.copy(both.address() + bytes, both.address(), bytes); }}, 3);
  if (copy_us > 0) calibration.copy_gbps = gbps(2 * static_cast<double>(bytes), copy_us);
  return calibration;
}

}  // namespace warptune
