#include "tuner/launch/stream_order.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <memory>

namespace warptune {
namespace {

bool is_legacy_stream(CUstream stream) { return stream == nullptr || stream == CU_STREAM_LEGACY; }

/// Returns the kernel's number for this thread. Unlike a std::thread::id, it does not pass on to the next
/// thread.
std::int64_t thread_number() {
  thread_local const std::int64_t number = syscall(SYS_gettid);
  return number;
}

void enter_stream(ContextScope& scope, CUstream stream, std::optional<int> device) {
  if (device && is_default_stream(stream)) scope.enter_device(*device);
  scope.enter_context_of(stream);
  scope.context();
}

}  // namespace

bool is_capturing(const Driver& driver, CUstream stream) {
  if (is_legacy_stream(stream)) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = driver.cuStreamIsCapturing(stream, &status);
  // A thread without a context has no per-thread stream yet.
  if (result == CUDA_ERROR_INVALID_CONTEXT && stream == CU_STREAM_PER_THREAD) return false;
  driver.check(result, "asking whether the stream is being captured");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

SequenceId sequence_of(const Driver& driver, CUstream stream) {
  if (is_legacy_stream(stream)) return {};
  SequenceId sequence{is_capturing(driver, stream), reinterpret_cast<std::uintptr_t>(stream)};
  if (stream == CU_STREAM_PER_THREAD) sequence.thread = thread_number();
  if (sequence.is_captured) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    driver.check(driver.stream_capture_info(stream, &status, &sequence.serial, nullptr, nullptr, nullptr),
                 "identifying the capture");
  } else if (driver.cuStreamGetId.exists()) {
    unsigned long long serial = 0;
    driver.check(driver.cuStreamGetId(stream, &serial), "identifying the stream");
    sequence.serial = serial;
  }
  return sequence;
}

void make_stream_wait(Devices& devices, CUstream stream, CUstream producer, std::optional<int> device) {
  if (stream == producer || (is_legacy_stream(stream) && is_legacy_stream(producer))) return;
  const Driver& driver = devices.driver();
  ContextScope waiting(devices);
  enter_stream(waiting, stream, device);
  const bool is_captured = is_capturing(driver, stream);
  std::unique_ptr<CUevent_st, CUresult (*)(CUevent)> event(nullptr, driver.cuEventDestroy.pointer());
  {
    // An event must be of the context whose stream records it.
    ContextScope recording(devices);
    enter_stream(recording, producer, device);
    if (is_capturing(driver, producer) != is_captured) return;
    CUevent created = nullptr;
    driver.check(driver.cuEventCreate(&created, CU_EVENT_DISABLE_TIMING), "creating an event");
    event.reset(created);
    driver.check(driver.cuEventRecord(created, producer), "marking the end of a stream's work");
  }
  driver.check(driver.cuStreamWaitEvent(stream, event.get(), 0), "making a stream wait for another");
}

void synchronize_stream(Devices& devices, CUstream stream, std::optional<int> device) {
  const Driver& driver = devices.driver();
  ContextScope scope(devices);
  enter_stream(scope, stream, device);
  // The driver would refuse too, but it would also invalidate the capture.
  if (is_capturing(driver, stream)) throw InputError("cannot wait for a stream that is being captured");
  const RelaxedCapture relaxed(driver);
  driver.check(driver.cuStreamSynchronize(stream), "waiting for the stream");
}

}  // namespace warptune
