#include "db/lookup/c_boundary.hpp"
#include "tuner/launch/stream_order.hpp"

namespace {

/// Each thread has its own, so that these functions need no lock.
warptune::Devices& thread_devices() {
  thread_local warptune::Devices devices;
  return devices;
}

}  // namespace

warptune_status warptune_array_device(const void* array, int* device) {
  return warptune::guarded([&] {
    warptune::require_argument(device != nullptr, "the place for the device is null");
    *device = thread_devices().device_of(array).value_or(WARPTUNE_ANY_DEVICE);
  });
}

warptune_status warptune_stream_wait(void* stream, void* producer, int device) {
  return warptune::guarded([&] {
    make_stream_wait(thread_devices(), static_cast<CUstream>(stream), static_cast<CUstream>(producer),
                     warptune::optional_device(device));
  });
}

warptune_status warptune_stream_synchronize(void* stream, int device) {
  return warptune::guarded([&] {
    synchronize_stream(thread_devices(), static_cast<CUstream>(stream), warptune::optional_device(device));
  });
}

warptune_status warptune_stream_is_capturing(void* stream, int* capturing) {
  return warptune::guarded([&] {
    warptune::require_argument(capturing != nullptr, "the place for the answer is null");
    *capturing = is_capturing(thread_devices().driver(), static_cast<CUstream>(stream)) ? 1 : 0;
  });
}
