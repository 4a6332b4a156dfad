#pragma once

#include "tuner/compile/program.hpp"
#include "tuner/process/wire.hpp"

// The messages between a CompilerProcess and the helper program warptune-compiler. The helper first sends a
// CompilerInfo, and then answers each CompileRequest with a Compiled.

namespace warptune {

struct CompilerInfo {
  std::string error;     ///< The reason if there is no compiler. The other fields are then empty.
  std::string version;   ///< NVRTC's version, such as "13.0".
  std::string identity;  ///< A hash that differs between any two builds of the compiler and its helper.
  std::vector<int> archs;
  std::string library;          ///< The path of libnvrtc.
  std::string reason;           ///< Why this one was chosen, such as "it is in CUDA_HOME".
  std::string driver_mismatch;  ///< If the driver cannot load its machine code, says so and what to do.

  std::vector<std::string> include_dirs;  ///< The folders of the CUDA headers that belong to this NVRTC.
};

struct CompileRequest {
  Program program;
  std::string scratch_dir;  ///< A folder that the helper may create and fill, or "" for none.
  double timeout_s = 0;     ///< The processor time that each program which nvcc starts may take.
};

struct Compiled {
  std::optional<Image> image;  ///< Empty if the compile failed.
  std::string log;             ///< The errors of a failed compile.
  double compile_ms = 0;       ///< The time of the original compile, even after a cache hit.
  /// Whether the compile failed for a cause outside the source, such as a missing header or a killed
  /// compiler.
  bool inconclusive = false;
  bool timed_out = false;  ///< Whether the compile failed by reaching the pool's time limit.
  bool from_cache = false;
};

/// Every message is sent as this one type, so that the version of the first message covers all of them.
using CompilerMessage = std::variant<CompilerInfo, CompileRequest, Compiled>;

}  // namespace warptune
