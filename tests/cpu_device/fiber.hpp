#pragma once

#include <array>

namespace warptune::testing {

/// A thread of execution with its own stack, which runs until it switches to another. Switching makes no
/// system call.
class Fiber {
 public:
  /// Stands for the stack that the caller is on.
  Fiber() = default;
  /// Calls `entry(argument)` over and over, once it is switched to.
  Fiber(void (*entry)(void*), void* argument);
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Call this on the running fiber. It returns when another switches back to it.
  void switch_to(Fiber& next);

 private:
  static void begin(unsigned high, unsigned low);
  void start();
  void resume();

  std::array<void*, 5> stopped_at_{};
  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
  char* stack_ = nullptr;
  bool started_ = true;
};

}  // namespace warptune::testing
