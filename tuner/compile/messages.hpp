#pragma once

#include "tuner/compile/program.hpp"
#include "tuner/process/wire.hpp"

// The compile helper sends a CompilerInfo, then answers each CompileRequest with a Compiled.

namespace warptune {

struct CompilerInfo {
  std::string error;     ///< Why there is no compiler; the rest is then empty.
  std::string version;   ///< "13.0"
  std::string identity;  ///< Differs between any two builds of the compiler and its helper.
  std::vector<int> archs;
};

struct CompileRequest {
  Program program;
  std::string scratch_dir;  ///< The helper may create and fill it. Empty: there is none.
};

struct Compiled {
  std::optional<Image> image;  ///< Nothing if the compile failed.
  std::string log;             ///< Why it failed.
  double compile_ms = 0;       ///< Of the compile itself, also when this comes from the cache.
};

}  // namespace warptune
