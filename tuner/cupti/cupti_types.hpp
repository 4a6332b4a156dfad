#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The layouts of CUPTI's parameter structs. A later CUPTI only adds fields at the end, and tells the versions
// apart by `struct_bytes`, which counts up to the end of the last field.

namespace warptune::cupti {

inline constexpr int insufficient_privileges = 35, virtual_device_insufficient_privileges = 40;
inline constexpr int auto_range = 1, user_range = 2, user_replay = 3;

struct Header {
  std::size_t struct_bytes = 0;
  void* reserved = nullptr;
};

struct ChipName : Header {
  std::size_t device = 0;
  const char* name = nullptr;
};

struct Availability : Header {
  void* context = nullptr;
  std::size_t bytes = 0;
  std::uint8_t* image = nullptr;
};

struct HostInitialize : Header {
  int profiler_type = 0;
  const char* chip = nullptr;
  const std::uint8_t* availability = nullptr;
  void* host = nullptr;
};

struct AddMetrics : Header {
  void* host = nullptr;
  const char** names = nullptr;
  std::size_t count = 0;
};

/// This serves the calls that fill an image of a host object or of a profiler. Asking a host object for the
/// size takes only the first two fields.
struct ImageOf : Header {
  void* object = nullptr;
  std::size_t bytes = 0;
  std::uint8_t* image = nullptr;
};

struct Evaluate : Header {
  void* host = nullptr;
  const std::uint8_t* data = nullptr;
  std::size_t data_bytes = 0, range = 0;
  const char** names = nullptr;
  std::size_t count = 0;
  double* values = nullptr;
};

struct Enable : Header {
  void* context = nullptr;
  void* profiler = nullptr;
};

/// This serves Start, PopRange and Disable.
struct OfProfiler : Header {
  void* profiler = nullptr;
};

struct DataSize : Header {
  void* profiler = nullptr;
  const char** names = nullptr;
  std::size_t count = 0, ranges = 1;
  std::uint32_t range_nodes = 1;
  std::size_t bytes = 0;
};

struct SetConfig : Header {
  void* profiler = nullptr;
  std::size_t config_bytes = 0;
  const std::uint8_t* config = nullptr;
  std::size_t data_bytes = 0;
  std::uint8_t* data = nullptr;
  int range_mode = auto_range, replay_mode = user_replay;
  std::size_t ranges_per_pass = 1;
  std::uint16_t nesting_levels = 1, min_nesting_level = 1;
  std::size_t pass = 0;
  std::uint16_t target_nesting_level = 1;
};

struct PushRange : Header {
  void* profiler = nullptr;
  const char* name = nullptr;
};

struct Stop : Header {
  void* profiler = nullptr;
  std::size_t pass = 0, target_nesting_level = 0;
  std::uint8_t all_passes_done = 0;
};

struct Decode : Header {
  void* profiler = nullptr;
  std::size_t dropped_ranges = 0;
};

inline constexpr int driver_domain = 1, kernel_activity = 10;
/// The numbers of the driver's launch functions. Each is followed by its form for per-thread default streams.
enum LaunchFunction : unsigned {
  Launch = 307,
  LaunchPerThread = 442,
  Cooperative = 477,
  CooperativePerThread = 478,
  LaunchEx = 652,
  LaunchExPerThread = 653
};

/// The start of what a callback is told about a call.
struct CallbackData {
  int is_exit = 0;
  const char* function = nullptr;
  const void* parameters = nullptr;
  const int* result = nullptr;
  const char* kernel = nullptr;  ///< Its mangled name.
};

/// The parameters of cuLaunchKernel. Those of cuLaunchCooperativeKernel lack `extra`.
struct LaunchParameters {
  void* function = nullptr;
  std::array<unsigned, 3> grid{}, block{};
  unsigned shared_bytes = 0;
  void* stream = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
};

struct LaunchExParameters {
  const void* config = nullptr;
  void* function = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
};

/// The start of a kernel's activity record.
struct KernelActivity {
  int kind = 0;
  std::uint64_t unused_1 = 0, start_ns = 0, end_ns = 0;
  std::array<std::uint64_t, 9> unused_2{};
  const char* name = nullptr;
};

}  // namespace warptune::cupti
