#pragma once

#include "tuner/worker/column.hpp"
#include "tuner/worker/protocol.hpp"
#include "tuner/worker/worker_kernels.hpp"

namespace warptune {

/// An array is filled with this byte before a run, so that an unwritten element is a NaN in every float type.
inline constexpr unsigned char poison_byte = 0xFF;

/// The right contents of one Column of an output, and the tolerance with which a candidate's are compared
/// with them. To use it, call `poison`, run the reference, and call `take`. Then, for each candidate, call
/// `poison`, run the candidate, and call `queue_compare`.
class ExpectedOutput {
 public:
  /// `column` must outlive it. If the right contents of the whole array are known, `given` is their address,
  /// and they must outlive it too. Otherwise it is zero.
  ExpectedOutput(Device& device, WorkerKernels& kernels, const Column& column, const ArrayRules& rules,
                 DevicePointer given);

  /// What a kernel that writes some simple wrong contents would come to.
  enum class Outcome {
    Rejected,
    Right,         ///< They are exactly the right contents.
    WronglyPasses  ///< They differ from the right contents, but by less than the tolerance.
  };
  struct Strictness {
    Outcome zeros = Outcome::Rejected;      ///< For a kernel that writes only zeros.
    Outcome unchanged = Outcome::Rejected;  ///< For a kernel that does not write the array.
  };

  /// Takes the reference's `output` as the right contents, unless they were given, and sets the
  /// tolerance. `initial` is the start of an in-place array's initial contents, or zero. Throws InputError if
  /// the contents hold a NaN that the spec does not allow.
  Strictness take(DevicePointer output, DevicePointer initial);

  /// Queues filling an output with values that cannot pass.
  void poison(DevicePointer output, bool for_reference) const;

  /// Queues the comparison, which adds to the ArrayCheck at `check`.
  void queue_compare(DevicePointer output, DevicePointer check) const;

  /// Describes the mismatches that a comparison found, and says what to try.
  std::string describe(DevicePointer output, const ArrayCheck& check) const;

 private:
  ArrayView view(DevicePointer address) const { return {address, buffer_.type, buffer_.count}; }
  ArrayCheck compare_now(DevicePointer actual) const;
  std::uint64_t element_bits(DevicePointer array, std::uint64_t index) const;
  void refuse_nans() const;
  std::string advice(std::uint64_t got, std::uint64_t wanted, const ArrayCheck& check) const;

  Device& device_;
  WorkerKernels& kernels_;
  const Column& column_;
  Buffer buffer_;  ///< It has the count that is compared.
  ArrayRules rules_;
  bool is_given_;
  DeviceMemory contents_;
  DeviceMemory check_;
  Comparison comparison_;
};

}  // namespace warptune
