#pragma once

#include "tuner/worker/protocol.hpp"
#include "tuner/worker/worker_kernels.hpp"

namespace warptune {

/// Fills an input array, with the same contents every time until its seed is changed.
class InputFiller {
 public:
  /// Reads a file, or evaluates an Index fill, once. Throws InputError if the rules do not suit the buffer.
  InputFiller(const Buffer& buffer, const ArrayRules& rules, const Bindings& scope, std::uint64_t seed);

  void fill(Device& device, WorkerKernels& kernels, const ArrayView& array) const;

  bool is_random() const {
    return kind_ == Fill::Kind::Random || kind_ == Fill::Kind::Normal || kind_ == Fill::Kind::Permutation;
  }
  void set_seed(std::uint64_t seed) { seed_ = seed; }

 private:
  Fill::Kind kind_;
  std::uint64_t seed_;
  double low_ = -1, high_ = 1;           ///< The range of random floats.
  double mean_, deviation_;              ///< The distribution of a Normal fill.
  std::uint64_t first_ = 0, range_ = 0;  ///< The range of random integers. A constant has a range of 1.
  std::string bytes_;                    ///< The contents of a File or Index fill, which the host makes.
};

}  // namespace warptune
