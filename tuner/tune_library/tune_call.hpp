#pragma once

// The tuning library, which warptune/tune.h describes. abi/tune.cpp is its C boundary. It only translates,
// and leaves all tuning to tuner/tuning.
//
// - A TuneCall turns the C structs of one call into TuneOptions and TuneHooks.
// - The tuner runs on threads of its own, and the CallingThread brings every callback back to the caller's.
// - A DataSource gets the arrays and the expected outputs from the caller.
// - result_json.hpp describes the outcome.

#include <atomic>
#include <mutex>

#include "tuner/tune_library/calling_thread.hpp"
#include "tuner/tune_library/data_source.hpp"
#include "tuner/tuning/tune.hpp"

namespace warptune {

/// One call of the library. Failures are thrown, and a cancelled call throws Interrupted.
class TuneCall {
 public:
  /// Checks the arguments and loads the spec.
  TuneCall(const warptune_request* request, const warptune_tuning* tuning);
  TuneCall(const TuneCall&) = delete;
  TuneCall& operator=(const TuneCall&) = delete;

  /// Returns the result as JSON.
  std::string tune(const std::string& database);

  /// Returns why the configuration fails, or nothing if it passes.
  std::optional<std::string> verify(const Config& config);

 private:
  void load(const std::string& spec);
  TuneHooks hooks();
  std::string source_text(const Bindings& scope);
  bool judge(const Config& config, const std::map<std::string, std::string>& outputs);
  std::optional<double> report_result(const Result& result);
  void report_progress();

  warptune_tuning tuning_;
  TuneOptions options_;
  CallingThread calling_thread_;
  std::optional<DataSource> data_;
  const double start_s_ = steady_s();
  std::atomic<bool> cancelled_ = false;
  std::mutex progress_mutex_;
  warptune_progress progress_{.left_s = -1};
};

}  // namespace warptune
