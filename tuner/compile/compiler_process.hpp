#pragma once

#include <memory>

#include "tuner/compile/compile_protocol.hpp"
#include "tuner/process/child_process.hpp"

namespace warptune {

/// One NVRTC helper process, started when it is first needed and replaced when it dies. It is for one thread.
class CompilerProcess {
 public:
  /// The helper may fill `scratch_dir`, which the destructor removes. A wait ends once `should_stop` returns
  /// true.
  CompilerProcess(std::filesystem::path scratch_dir, StopCondition should_stop);
  ~CompilerProcess();

  /// Throws Error if NVRTC cannot be loaded.
  const CompilerInfo& info();

  /// The timeout counts the helper's processor time, so that a busy machine does not fail a good compile.
  Compiled compile(const Program& program, double timeout_s);

 private:
  void start();
  /// Returns whether there was anything to remove.
  bool remove_scratch() const;

  std::filesystem::path scratch_dir_;
  StopCondition should_stop_;
  std::unique_ptr<ChildProcess> child_;
  CompilerInfo info_;
};

}  // namespace warptune
