#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "tuner/launch/devices.hpp"

namespace warptune {

/// Names a sequence of work within one context. Work with equal identities runs in order, and other work may
/// overlap it.
struct SequenceId {
  bool is_captured = false;
  std::uintptr_t stream = 0;
  /// The capture's number, or else the stream's, because the handle of a destroyed stream is used again while
  /// its work may still run.
  std::uint64_t serial = 0;
  std::int64_t thread = 0;  ///< Is zero except for the per-thread default stream.

  auto operator<=>(const SequenceId&) const = default;
};

SequenceId sequence_of(const Driver& driver, CUstream stream);

bool is_capturing(const Driver& driver, CUstream stream);

/// These do what warptune_stream_wait and warptune_stream_synchronize document.
void make_stream_wait(Devices& devices, CUstream stream, CUstream producer, std::optional<int> device);
void synchronize_stream(Devices& devices, CUstream stream, std::optional<int> device);

/// While this lives, the thread may allocate and load modules although a graph is being captured.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Driver& driver) : driver_(driver) { exchange(); }
  ~RelaxedCapture() { exchange(); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  void exchange() {
    if (driver_.cuThreadExchangeStreamCaptureMode.exists()) driver_.cuThreadExchangeStreamCaptureMode(&mode_);
  }

  const Driver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace warptune
