#pragma once

#include "tuner/worker/device.hpp"

namespace warptune {

/// The program that request::Equip takes the image of.
Program support_program(int arch);

/// What the checks found in one array. It lives on the device, and starts as zeros.
struct Findings {
  std::uint64_t mismatches, first_mismatch_inverted, checksum, written_before, written_after;
};

/// Elements on a device.
struct ArrayView {
  DevicePointer address = 0;
  ElementType type = ElementType::U8;
  std::int64_t count = 0;

  std::int64_t bytes() const { return count * static_cast<std::int64_t>(size_of(type)); }
};

/// Queues the kernels of support.cu, which says what each does.
class Support {
 public:
  Support(Device& device, const Gpu& gpu, const Image& image);

  void fill_floats(const ArrayView& array, double low, double high, std::uint64_t seed);
  void fill_integers(const ArrayView& array, std::uint64_t low, std::uint64_t range, std::uint64_t seed);
  void fill_permutation(const ArrayView& array, std::uint64_t seed);
  void poison_integers(const ArrayView& array, DevicePointer expected);
  void tend_guards(const ArrayView& array, std::int64_t guard_bytes, unsigned tag, DevicePointer findings);
  void checksum(const ArrayView& array, DevicePointer findings);
  void compare(const ArrayView& array, DevicePointer expected, double absolute, double relative,
               DevicePointer findings);
  void evict(DevicePointer zeros, std::int64_t bytes);
  void hold(const void* released, unsigned ticket);
  void nothing();

 private:
  template <class... Arguments>
  void launch(const char* kernel, std::int64_t items, Arguments... arguments);

  std::unique_ptr<Module> module_;
  std::int64_t max_blocks_;
};

}  // namespace warptune
