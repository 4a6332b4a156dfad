#pragma once

#include <gtest/gtest.h>

#include <array>
#include <optional>

#include "tuner/worker/device.hpp"

namespace warptune::testing {

/// Compiles a program with NVRTC, through the cache that the tests share.
Image compiled_for(int arch, Program program);

/// A device with one program loaded, and short ways to use both.
class OpenedDevice {
 public:
  OpenedDevice(std::unique_ptr<Platform> platform, const Program& program);

  template <class T>
  DevicePointer put(const std::vector<T>& values) {
    const auto bytes = static_cast<std::int64_t>(values.size() * sizeof(T));
    const DevicePointer memory = device->allocate(bytes);
    device->upload(memory, values.data(), bytes);
    return memory;
  }

  DevicePointer zeros(std::size_t words) { return put(std::vector<unsigned>(words)); }

  template <class T = unsigned>
  std::vector<T> get(DevicePointer memory, std::size_t count) {
    std::vector<T> values(count);
    device->download(values.data(), memory, static_cast<std::int64_t>(count * sizeof(T)));
    return values;
  }

  struct Geometry {
    Extent grid{1, 1, 1}, block{1, 1, 1};
    std::int64_t shared_bytes = 0;
  };

  template <class... Arguments>
  void launch(const std::string& kernel, const Geometry& geometry, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> addresses{&arguments...};
    device->launch({module->function(kernel, geometry.shared_bytes), kernel, geometry.grid, geometry.block,
                    geometry.shared_bytes},
                   addresses);
  }

  template <class... Arguments>
  double time_us(const std::string& kernel, const Geometry& geometry, Arguments... arguments) {
    device->record_event(0);
    launch(kernel, geometry, arguments...);
    device->record_event(1);
    device->synchronize();
    return device->elapsed_us(0, 1);
  }

  std::unique_ptr<Platform> platform;
  DeviceInfo info;
  Image image;
  std::unique_ptr<Device> device;
  std::unique_ptr<Module> module;
};

/// Returns the geometry of a one-dimensional grid of one-dimensional blocks.
inline OpenedDevice::Geometry row(std::int64_t blocks, std::int64_t threads, std::int64_t shared_bytes = 0) {
  return {{blocks, 1, 1}, {threads, 1, 1}, shared_bytes};
}

/// Returns the DeviceError that `action` throws, if any.
template <class Action>
std::optional<DeviceError> error_of(Action action) {
  try {
    action();
  } catch (const DeviceError& error) {
    return error;
  }
  return std::nullopt;
}

template <class Action>
bool fails_with(DeviceError::Kind kind, Action action) {
  const auto error = error_of(action);
  return error && error->kind() == kind;
}

}  // namespace warptune::testing
