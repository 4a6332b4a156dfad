#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "db/model/records.hpp"
#include "tuner/cupti/cupti_library.hpp"

namespace warptune {

/// Thrown where the machine gives no hardware counters. The message says why, and what to do.
class CountersUnavailable : public Error {
 public:
  using Error::Error;
};

/// Reads hardware counters in one context. The constructor and `read` throw CountersUnavailable.
class RangeProfiler {
 public:
  RangeProfiler(void* context, int device);
  ~RangeProfiler() { end_session(); }
  RangeProfiler(const RangeProfiler&) = delete;
  RangeProfiler& operator=(const RangeProfiler&) = delete;

  /// Calls `set_up` and then `run` once for each pass that the counters need. Both must wait for their work
  /// to end. Only the work of `run` is counted. If that is several launches, the gaps between them count too.
  Counters read(const std::function<void()>& set_up, const std::function<void()>& run, bool is_one_kernel);

 private:
  template <class Parameters, class Last>
  int attempt(const char* function, Parameters& parameters, const Last& last_field) const;
  template <class Parameters, class Last>
  void call(const char* function, Parameters& parameters, const Last& last_field) const;
  void configure(int device);
  void begin_session(int range_mode);
  void end_session() noexcept;
  void clear_data();
  Counters evaluate();

  std::optional<CuptiLibrary> cupti_;
  void* context_;
  void* host_ = nullptr;
  std::vector<const char*> names_,
      metrics_;  ///< The counters that this GPU has, by our names and by CUPTI's.
  std::vector<std::uint8_t> config_, data_;
  /// The session is kept for the next job of the same kind, because beginning one takes longer than all
  /// passes.
  void* session_ = nullptr;
  std::optional<int> ready_for_;  ///< The session's range mode. It is empty while passes are outstanding.
};

}  // namespace warptune
