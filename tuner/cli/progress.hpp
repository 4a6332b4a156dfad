#pragma once

#include <mutex>
#include <string>

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// Shows how tuning goes, on standard error: a bar on a terminal, plain lines elsewhere. Safe to call from
/// any thread.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay();

  void show(const Progress& progress, bool name_gpu);
  void note(const std::string& text);

 private:
  void clear_bar();

  std::mutex mutex_;
  bool terminal_;
  bool bar_shown_ = false;
  double next_s_ = 0;
};

/// "transpose rows=8192,cols=8192,type=f32"
std::string title_of(const Run& run);

}  // namespace warptune
