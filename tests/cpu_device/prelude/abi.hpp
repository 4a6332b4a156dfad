#pragma once

// What a compiled program and the CPU device share. Both sides include this file.

namespace warptune_cpu {

struct Index {
  unsigned x, y, z;
};

struct WarpResult {
  unsigned long long value;  ///< The source lane's.
  unsigned ballot;           ///< The lanes whose value was not zero.
};

/// The device, as the running thread sees it.
class Host {
 public:
  /// Waits for the block. Returns how many threads voted yes.
  virtual int sync_block(bool vote) = 0;
  virtual WarpResult sync_warp(unsigned mask, unsigned long long value, unsigned source_lane) = 0;
  /// Moves the thread's virtual clock on, and returns it.
  virtual long long sleep(unsigned nanoseconds) = 0;
  /// Refuses the launch, and returns false, if its blocks are larger.
  virtual bool allows_block(long long max_threads) = 0;
  /// Ends the launch. Does not return.
  virtual void fault(const char* what, const char* file, unsigned line) = 0;

 protected:
  ~Host() = default;
};

constexpr int max_shared_bytes = 64 * 1024;

/// A program's view of the launch, which the device keeps up to date.
struct State {
  alignas(1024) unsigned char dynamic_shared[max_shared_bytes];
  Index thread, block, block_size, grid_size;
  unsigned lane;
  Host* host;
};

struct Kernel {
  void (*call)(void* const* arguments);
  unsigned long argument_count;
};

struct Symbol {
  const volatile void* address;
  unsigned long bytes;
};

/// A program's one exported variable, `warptune_cpu_exports`. The lists follow Program's order.
struct Exports {
  State* state;
  const Kernel* kernels;
  const Symbol* symbols;
};

/// What a cudaTextureObject_t points at. The enums have the values of those in db/.
struct TextureObject {
  const char* memory;
  int type, element_bytes, channels;
  long long width, height, pitch;
  int address;
  bool is_linear, normalized_coordinates, normalized_values;
};

}  // namespace warptune_cpu
