#pragma once

#include "tuner/worker/device_memory.hpp"
#include "tuner/worker/worker_kernels.hpp"

namespace warptune {

/// The checking kernels read whole vectors of 16 bytes, so they may read this far past the end of an array.
inline constexpr std::int64_t vector_slack = 16;

/// Numbers of one type that are filled and compared together: a whole array, or one field of an array of
/// structs. The worker's kernels take only dense arrays, so a field goes through a dense copy.
class Column {
 public:
  /// Stands for the whole array.
  explicit Column(Buffer array) : buffer_(std::move(array)) {}

  Column(Device& device, WorkerKernels& kernels, const Buffer& array, const ItemField& field)
      : buffer_(field_buffer(array, field)),
        kernels_(&kernels),
        field_(field),
        item_bytes_(array.components),
        copy_(device, buffer_.bytes() + vector_slack) {}

  /// Describes a field as an array of its own.
  static Buffer field_buffer(const Buffer& array, const ItemField& field) {
    return {array.name + '.' + field.path, array.role, field.type,
            array.count / array.components * field.count};
  }

  const Buffer& buffer() const { return buffer_; }
  bool is_field() const { return field_.has_value(); }

  /// Returns the address of the numbers of `array` in dense form. It is valid until the next call. Zero stays
  /// zero.
  DevicePointer read(DevicePointer array) const {
    if (!field_ || array == 0) return array;
    kernels_->copy_field(copy_.address(), field_->bytes(), array + field_->offset, item_bytes_,
                         field_->bytes(), buffer_.bytes());
    return copy_.address();
  }

  /// Gives the numbers of `array` what `write` puts into the dense ArrayView that it is passed.
  void write(DevicePointer array, const auto& write) const {
    write(ArrayView{field_ ? copy_.address() : array, buffer_.type, buffer_.count});
    if (field_)
      kernels_->copy_field(array + field_->offset, item_bytes_, copy_.address(), field_->bytes(),
                           field_->bytes(), buffer_.bytes());
  }

 private:
  Buffer buffer_;
  WorkerKernels* kernels_ = nullptr;
  std::optional<ItemField> field_;
  std::int64_t item_bytes_ = 0;
  DeviceMemory copy_;
};

}  // namespace warptune
