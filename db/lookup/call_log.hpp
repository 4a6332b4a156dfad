#pragma once

// With WARPTUNE_RECORD=FILE, lookups and launches count their calls for each kernel and size, and append the
// counts to that file as lines of JSON. `warptune tune --workload FILE` adds the lines up.
//
// A CallLog is the open file, and a CallCounter counts for one size. Any thread may use either. Each line is
// one write to a file in append mode, so any number of processes may share the file.

#include <atomic>
#include <filesystem>
#include <memory>

#include "db/lookup/choice.hpp"

namespace warptune {

class CallLog {
 public:
  /// Opens the file that WARPTUNE_RECORD names, or returns null if it is not set. Throws InputError if the
  /// file cannot be written, or holds something else.
  static std::shared_ptr<const CallLog> from_environment();

  explicit CallLog(const std::filesystem::path& file);
  CallLog(const CallLog&) = delete;
  CallLog& operator=(const CallLog&) = delete;
  ~CallLog();

  /// Returns whether the line was written. A full disk must not stop the program that is being recorded.
  bool append(std::string_view line) const noexcept;

 private:
  int descriptor_;
};

/// Writes its count when that reaches a power of two, when it is destroyed and when the program exits. A
/// program that is killed has thus written at least half of its calls.
class CallCounter {
 public:
  /// Returns null without a log. `spec_file` is the file that the caller loaded the kernel from, if any.
  static std::unique_ptr<CallCounter> make(const std::shared_ptr<const CallLog>& log, const Choice& choice,
                                           const std::string& spec_file = {});

  CallCounter(std::shared_ptr<const CallLog> log, std::string line_start);
  CallCounter(const CallCounter&) = delete;
  CallCounter& operator=(const CallCounter&) = delete;
  ~CallCounter();

  void count() noexcept {
    const std::uint64_t before = calls_.fetch_add(1, std::memory_order_relaxed);
    if ((before & (before + 1)) == 0) flush();
  }

  void flush() noexcept;
  /// Drops the calls that are not written yet.
  void forget() noexcept { calls_ = written_ = 0; }

 private:
  std::shared_ptr<const CallLog> log_;
  std::string line_start_;
  std::atomic<std::uint64_t> calls_{0}, written_{0};
};

/// All calls of one kernel at one size.
struct RecordedCalls {
  std::string kernel;
  std::string size;
  std::string spec_file;  ///< Empty if the program named the kernel, or gave the text of its spec.
  double calls = 0;
};

/// Reads a file that CallLogs have written. Throws InputError.
std::vector<RecordedCalls> read_call_log(const std::filesystem::path& file);

}  // namespace warptune
