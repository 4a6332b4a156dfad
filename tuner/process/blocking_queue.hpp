#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace warptune {

/// A first-in, first-out queue that any number of threads may use at once.
template <class Item>
class BlockingQueue {
 public:
  void push(Item item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    pushed_.notify_one();
  }

  /// Removes and returns the oldest item. Waits up to `wait_s` for one.
  std::optional<Item> pop(double wait_s) {
    std::unique_lock lock(mutex_);
    if (items_.empty() && wait_s > 0) {
      pushed_.wait_for(lock, std::chrono::duration<double>(wait_s), [&] { return !items_.empty(); });
    }
    if (items_.empty()) return std::nullopt;
    std::optional<Item> item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

 private:
  std::mutex mutex_;
  std::condition_variable pushed_;
  std::deque<Item> items_;
};

}  // namespace warptune
