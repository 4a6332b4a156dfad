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

  /// Calls `set_up` and then `run` once for each pass that the counters need. Both must wait for their work
  /// to end. Only the work of `run` is counted. If that is several launches, the gaps between them count too.
  Counters read(const std::function<void()>& set_up, const std::function<void()>& run, bool is_one_kernel);

 private:
  template <class Parameters, class Last>
  int attempt(const char* function, Parameters& parameters, const Last& last_field) const;
  template <class Parameters, class Last>
  void call(const char* function, Parameters& parameters, const Last& last_field) const;
  void configure(int device);
  Counters evaluate(const std::vector<std::uint8_t>& data);

  std::optional<CuptiLibrary> cupti_;
  void* context_;
  void* host_ = nullptr;
  std::vector<const char*> names_,
      metrics_;  ///< The counters that this GPU has, by our names and by CUPTI's.
  std::vector<std::uint8_t> config_;
};

}  // namespace warptune
