#pragma once

// CUPTI is NVIDIA's library for profilers. Many toolkits lack it, so it is loaded at run time, and
// cupti_types.hpp states the few types that are needed.
//
// The worker reads hardware counters with a RangeProfiler, and `warptune capture` watches a program's
// launches through CUPTI's callbacks.

#include <string>

#include "tuner/process/shared_library.hpp"

namespace warptune {

/// CUPTI, which stays loaded until the process ends.
class CuptiLibrary {
 public:
  /// Takes the library that WARPTUNE_CUPTI names, or one that the process has loaded already, or else the
  /// first that the driver supports. Throws Error, saying how to install it, if there is none.
  CuptiLibrary();

  /// Calls a function by its name, and returns its status, which is zero for success.
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const {
    return library_function<int (*)(Arguments...)>(library_, function, "CUPTI")(arguments...);
  }

  /// Returns the name of a status.
  std::string describe(int status) const;

 private:
  void* library_ = nullptr;
};

}  // namespace warptune
