#pragma once

#include <mutex>
#include <string>

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// Shows the progress of tuning on standard error, as a bar on a terminal and as plain lines elsewhere. Any
/// thread may call it.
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

/// Returns a title such as "transpose rows=8192,cols=8192,type=f32".
std::string title_of(const Run& run);

}  // namespace warptune
