#include "tests/cpu_device/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace warptune::testing {

namespace {

constexpr unsigned warp_size = 32;

warptune_cpu::Index index_at(std::int64_t position, const Extent& size) {
  return {static_cast<unsigned>(position % size[0]), static_cast<unsigned>(position / size[0] % size[1]),
          static_cast<unsigned>(position / size[0] / size[1])};
}

warptune_cpu::Index as_index(const Extent& size) {
  return {static_cast<unsigned>(size[0]), static_cast<unsigned>(size[1]), static_cast<unsigned>(size[2])};
}

void poison(std::span<unsigned char> memory) {
  if (!memory.empty()) std::memset(memory.data(), 0xff, memory.size());
}

}  // namespace

LaunchWork Scheduler::run(const CpuLaunch& launch) {
  launch_ = launch;
  work_ = {};
  error_.reset();
  launch.state->host = this;
  launch.state->grid_size = as_index(launch.grid);
  launch.state->block_size = as_index(launch.block);
  threads_.resize(launch.block[0] * launch.block[1] * launch.block[2]);
  for (unsigned i = 0; i < threads_.size(); ++i) threads_[i].index = index_at(i, launch.block);

  const bool backwards = launch.order == ThreadOrder::Reverse;
  const std::int64_t blocks = launch.grid[0] * launch.grid[1] * launch.grid[2];
  for (std::int64_t i = 0; i < blocks; ++i) {
    launch.state->block = index_at(backwards ? blocks - 1 - i : i, launch.grid);
    run_block(launch.order == ThreadOrder::Mixed ? i % 2 == 1 : backwards);
    if (error_) throw DeviceError(*error_);
  }
  return work_;
}

void Scheduler::run_block(bool reversed) {
  poison(launch_.static_shared);
  poison(launch_.dynamic_shared);
  reversed_ = reversed;
  const auto count = static_cast<unsigned>(threads_.size());
  warps_.assign((count + warp_size - 1) / warp_size, Warp{.live = ~0U});
  warps_.back().live >>= warps_.size() * warp_size - count;
  ready_.resize(count);
  for (unsigned i = 0; i < count; ++i) ready_[i] = reversed ? i : count - 1 - i;
  live_ = count;
  work_.threads += count;
  switch_to_next();
  if (live_ > 0 && !error_) {
    error_.emplace(DeviceError::Kind::Fault, "threads wait for each other at different barriers");
  }
}

// Every fiber calls this in a loop.
void Scheduler::run_new_threads() {
  while (!ready_.empty() && threads_[ready_.back()].fiber == nullptr) {
    enter(ready_.back());
    launch_.kernel.call(launch_.arguments);
    end_thread();
  }
  idle_.push_back(running_);
  switch_to_next();
}

void Scheduler::enter(unsigned thread) {
  ready_.pop_back();
  current_ = thread;
  launch_.state->thread = threads_[thread].index;
  launch_.state->lane = thread % warp_size;
}

// As on a GPU, nothing waits for a thread that has ended.
void Scheduler::end_thread() {
  Thread& thread = threads_[current_];
  work_.longest_sleep_ns = std::max<std::int64_t>(work_.longest_sleep_ns, thread.slept_ns);
  thread.slept_ns = 0;
  thread.fiber = nullptr;
  --live_;
  const unsigned warp = current_ / warp_size;
  warps_[warp].live &= ~(1U << current_ % warp_size);
  for (unsigned lanes = warps_[warp].waiting; lanes != 0;) {
    const unsigned mask = threads_[warp * warp_size + std::countr_zero(lanes)].mask;
    release_warp_if_complete(warp, mask);
    lanes &= ~mask;
  }
  if (at_barrier_ > 0) release_block_if_complete();
}

int Scheduler::sync_block(bool vote) {
  votes_ += vote ? 1 : 0;
  ++at_barrier_;
  release_block_if_complete();
  wait();
  return counted_votes_;
}

void Scheduler::release_block_if_complete() {
  if (at_barrier_ < live_) return;
  at_barrier_ = 0;
  counted_votes_ = std::exchange(votes_, 0);
  const auto count = static_cast<unsigned>(threads_.size());
  for (unsigned i = 0; i < count; ++i) {
    const unsigned thread = reversed_ ? i : count - 1 - i;
    if ((warps_[thread / warp_size].live >> thread % warp_size & 1) != 0) ready_.push_back(thread);
  }
}

warptune_cpu::WarpResult Scheduler::sync_warp(unsigned mask, unsigned long long value, unsigned source_lane) {
  const unsigned own_bit = 1U << current_ % warp_size;
  if ((mask & own_bit) == 0) fault("a warp function's mask leaves out the calling thread", nullptr, 0);
  Thread& thread = threads_[current_];
  thread.mask = mask;
  thread.offered = value;
  thread.source_lane = source_lane;
  warps_[current_ / warp_size].waiting |= own_bit;
  release_warp_if_complete(current_ / warp_size, mask);
  wait();
  return thread.received;
}

void Scheduler::release_warp_if_complete(unsigned warp, unsigned mask) {
  const unsigned members = mask & warps_[warp].live;
  if ((members & ~warps_[warp].waiting) != 0) return;
  Thread* lanes = &threads_[std::size_t{warp} * warp_size];
  const auto is_member = [&](unsigned lane) { return lane < warp_size && (members >> lane & 1) != 0; };
  unsigned ballot = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if (!is_member(lane)) continue;
    if (lanes[lane].mask != mask) return;
    if (lanes[lane].offered != 0) ballot |= 1U << lane;
  }
  warps_[warp].waiting &= ~members;
  for (unsigned i = 0; i < warp_size; ++i) {
    const unsigned lane = reversed_ ? i : warp_size - 1 - i;
    if (!is_member(lane)) continue;
    // CUDA leaves the value from an absent lane undefined.
    const unsigned source = lanes[lane].source_lane;
    lanes[lane].received = {is_member(source) ? lanes[source].offered : ~0ULL, ballot};
    ready_.push_back(warp * warp_size + lane);
  }
}

void Scheduler::wait() {
  ++work_.waits;
  const unsigned thread = current_;
  threads_[thread].fiber = running_;
  switch_to_next();
  enter(thread);
}

void Scheduler::switch_to_next() {
  if (ready_.empty()) return switch_to(caller_);
  if (Fiber* own = threads_[ready_.back()].fiber) return switch_to(*own);
  if (idle_.empty()) {
    return switch_to(
        fibers_.emplace_back([](void* self) { static_cast<Scheduler*>(self)->run_new_threads(); }, this));
  }
  Fiber* spare = idle_.back();
  idle_.pop_back();
  switch_to(*spare);
}

void Scheduler::switch_to(Fiber& fiber) {
  if (&fiber != running_) std::exchange(running_, &fiber)->switch_to(fiber);
}

long long Scheduler::sleep(unsigned nanoseconds) { return threads_[current_].slept_ns += nanoseconds; }

bool Scheduler::allows_block(long long max_threads) {
  if (std::ssize(threads_) <= max_threads) return true;
  error_.emplace(DeviceError::Kind::Refused,
                 fmt::format("a block of {} threads is over the kernel's launch bound of {}", threads_.size(),
                             max_threads));
  ready_.clear();
  return false;
}

void Scheduler::fault(const char* what, const char* file, unsigned line) {
  error_.emplace(DeviceError::Kind::Fault,
                 file != nullptr ? fmt::format("{} at {}:{}", what, file, line) : what);
  switch_to(caller_);
}

}  // namespace warptune::testing
