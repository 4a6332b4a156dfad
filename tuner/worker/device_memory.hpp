#pragma once

#include <utility>

#include "tuner/worker/device.hpp"

namespace warptune {

/// Owns an allocation on a device.
class DeviceMemory {
 public:
  DeviceMemory() = default;
  DeviceMemory(Device& device, std::int64_t bytes)
      : device_(&device), address_(device.allocate(bytes)), bytes_(bytes) {}
  DeviceMemory(DeviceMemory&& other) noexcept { *this = std::move(other); }
  DeviceMemory& operator=(DeviceMemory&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(address_, other.address_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~DeviceMemory() {
    if (device_ != nullptr) device_->release(address_);
  }

  /// Refers to memory that something else owns.
  static DeviceMemory borrowed(DevicePointer address, std::int64_t bytes) {
    DeviceMemory memory;
    memory.address_ = address;
    memory.bytes_ = bytes;
    return memory;
  }

  /// Returns a part of this memory that does not own it, and must not outlive it.
  DeviceMemory part(std::int64_t offset, std::int64_t bytes) const {
    return borrowed(address_ + offset, bytes);
  }

  DevicePointer address() const { return address_; }
  std::int64_t bytes() const { return bytes_; }

 private:
  Device* device_ = nullptr;
  DevicePointer address_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace warptune
