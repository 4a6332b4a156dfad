#pragma once

#include "tuner/worker/device.hpp"

namespace warptune {

/// Returns worker_kernels.cu as a program. The tuner compiles it, and sends the image in request::Calibrate.
Program worker_kernels_program(int arch);

/// What the checking kernels found in one array. It is in device memory, and starts as zeros. The index of
/// the first mismatch is stored inverted, so that an atomic maximum over those zeros finds the lowest index.
struct ArrayCheck {
  std::uint64_t mismatches, first_mismatch_inverted, checksum, written_before, written_after;
  std::uint64_t differences;  ///< The elements that differ by a finite amount, within the tolerance or not.
  std::uint64_t difference_log_sum;  ///< The sum of the upper 20 bits of those differences, as doubles.
  double max_difference;
  double max_relative_mismatch;  ///< The largest difference / (Comparison::scale + |expected|) of a mismatch.
  std::uint64_t total_share;     ///< The sum of the differences, in units of Comparison::total / 2^32.

  /// Returns whether an element is outside the tolerance, or the sum of the differences is.
  bool failed() const { return mismatches != 0 || total_share > std::uint64_t{1} << 32; }

  /// Returns the geometric mean of the differences, within 7%, or zero if there is none.
  double typical_difference() const;
};

/// An element matches if |actual - expected| <= absolute + relative * |expected|.
struct Comparison {
  double absolute = 0, relative = 0;
  double scale = 0;  ///< The typical magnitude of the expected elements.
  /// If this is not zero, an expected NaN is matched by any NaN except the one with these bits.
  std::uint64_t unwritten_nan = 0;
  double total = 0;  ///< See ElementTolerance.
};

/// An array in device memory, which this does not own.
struct ArrayView {
  DevicePointer address = 0;
  ElementType type = ElementType::U8;
  std::int64_t count = 0;

  std::int64_t bytes() const { return count * static_cast<std::int64_t>(size_of(type)); }
};

/// Queues the kernels of worker_kernels.cu, which says what each one does.
class WorkerKernels {
 public:
  WorkerKernels(Device& device, const Gpu& gpu, const Image& image);

  void fill_floats(const ArrayView& array, double low, double high, std::uint64_t seed);
  void fill_normal(const ArrayView& array, double mean, double deviation, std::uint64_t seed);
  void fill_integers(const ArrayView& array, std::uint64_t low, std::uint64_t range, std::uint64_t seed);
  void fill_permutation(const ArrayView& array, std::uint64_t seed);
  void poison_integers(const ArrayView& array, DevicePointer expected);
  void check_and_reset_guards(const ArrayView& array, std::int64_t guard_bytes, unsigned tag,
                              DevicePointer checks);
  void checksum(const ArrayView& array, DevicePointer checks);
  void compare(const ArrayView& array, DevicePointer expected, const Comparison& how, DevicePointer checks);
  void copy_field(DevicePointer to, std::int64_t to_stride, DevicePointer from, std::int64_t from_stride,
                  std::int64_t field_bytes, std::int64_t bytes);
  void flush_l2(DevicePointer zeros, std::int64_t bytes);
  void empty_kernel();
  /// Keeps every SM busy with F32 or F64 arithmetic, and returns the number of operations.
  double multiply_add(ElementType type, DevicePointer sink);

  Module& module() { return *module_; }

 private:
  template <class... Arguments>
  void launch(const char* kernel, std::int64_t items, Arguments... arguments);

  Device& device_;
  std::unique_ptr<Module> module_;
  std::int64_t max_blocks_;
};

}  // namespace warptune
