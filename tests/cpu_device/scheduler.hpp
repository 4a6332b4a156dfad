#pragma once

#include <deque>
#include <optional>

#include "tests/cpu_device/cpu_settings.hpp"
#include "tests/cpu_device/fiber.hpp"
#include "tests/cpu_device/prelude/abi.hpp"
#include "tuner/worker/device.hpp"

namespace warptune::testing {

/// One launch of a loaded kernel.
struct CpuLaunch {
  warptune_cpu::State* state = nullptr;
  warptune_cpu::Kernel kernel{};
  void* const* arguments = nullptr;
  Extent grid{}, block{};
  std::span<unsigned char> static_shared, dynamic_shared;
  ThreadOrder order = ThreadOrder::Mixed;
};

/// What a launch did, for the virtual clock.
struct LaunchWork {
  std::int64_t threads = 0;
  std::int64_t waits = 0;  ///< The number of times that a thread waited at a barrier or in a warp function.
  std::int64_t longest_sleep_ns = 0;  ///< The longest total sleep of any one thread.
};

/// Runs a grid block by block, and a block thread by thread. A thread runs until it ends or has to wait, and
/// a warp runs as far ahead of the others as it can, so a missing barrier shows in one of the two orders.
/// Only a thread that waits keeps a fiber to itself.
class Scheduler final : warptune_cpu::Host {
 public:
  /// Throws DeviceError. After a fault it must not be called again.
  LaunchWork run(const CpuLaunch& launch);

 private:
  struct Thread {
    warptune_cpu::Index index{};
    Fiber* fiber = nullptr;  ///< Null until it first waits.
    long long slept_ns = 0;
    unsigned mask = 0, source_lane = 0;
    unsigned long long offered = 0;
    warptune_cpu::WarpResult received{};
  };
  struct Warp {
    unsigned live = 0, waiting = 0;
  };

  int sync_block(bool vote) override;
  warptune_cpu::WarpResult sync_warp(unsigned mask, unsigned long long value, unsigned source_lane) override;
  long long sleep(unsigned nanoseconds) override;
  bool allows_block(long long max_threads) override;
  void fault(const char* what, const char* file, unsigned line) override;

  void run_block(bool reversed);
  void run_new_threads();
  void enter(unsigned thread);
  void end_thread();
  void release_block_if_complete();
  void release_warp_if_complete(unsigned warp, unsigned mask);
  void wait();
  void switch_to_next();
  void switch_to(Fiber& fiber);

  CpuLaunch launch_;
  LaunchWork work_;
  std::optional<DeviceError> error_;

  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::vector<unsigned> ready_;  ///< The threads that can run. The last one runs next.
  unsigned current_ = 0;
  std::size_t live_ = 0, at_barrier_ = 0;
  int votes_ = 0, counted_votes_ = 0;
  bool reversed_ = false;

  Fiber caller_;
  Fiber* running_ = &caller_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
};

}  // namespace warptune::testing
