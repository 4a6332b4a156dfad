#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <thread>

#include "tuner/process/blocking_queue.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

/// Lets the tuner's threads have work done on the thread that called the library. A caller's callbacks may
/// depend on that thread's state, such as its CUDA context, its current stream and its signal handlers.
class CallingThread {
 public:
  /// Runs `work` on another thread, and returns or throws what it does. Meanwhile this thread serves `call`,
  /// and calls `poll` about ten times per second.
  template <class Work>
  auto serve_during(const Work& work, const std::function<void()>& poll) {
    std::packaged_task<decltype(work())()> task(work);
    auto outcome = task.get_future();
    std::atomic<bool> ended = false;
    const std::jthread worker([&] {
      task();
      calls_.push([&] { ended = true; });
    });
    constexpr double poll_interval_s = 0.1;
    for (double poll_at_s = 0; !ended;) {
      if (steady_s() >= poll_at_s) {
        poll();
        poll_at_s = steady_s() + poll_interval_s;
      }
      if (const auto next = calls_.pop(poll_at_s - steady_s())) (*next)();
    }
    return outcome.get();
  }

  /// Runs `work` on the serving thread, and returns or throws what it does. Any thread may call it.
  template <class Work>
  auto call(const Work& work) {
    if (std::this_thread::get_id() == id_) return work();
    const auto task = std::make_shared<std::packaged_task<decltype(work())()>>(work);
    auto outcome = task->get_future();
    calls_.push([task] { (*task)(); });
    return outcome.get();
  }

 private:
  const std::thread::id id_ = std::this_thread::get_id();
  BlockingQueue<std::function<void()>> calls_;
};

}  // namespace warptune
