#pragma once

// This folder watches a program that knows nothing of warptune, for `warptune capture`.
//
// watch_program (watch_program.hpp) writes a CaptureRequest into a scratch folder, and starts the program
// with the library in module/ injected by the driver. In each of the program's processes, that library adds
// up the kernels' times, and a LaunchRecorder saves the arguments and the arrays of the kernels that are
// asked for. Each process leaves a CaptureRecord in the folder. SeenLaunch (db/spec/starter) is what a spec
// is then drafted from.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "db/spec/starter/seen_launch.hpp"

namespace warptune {

/// The environment variable that names the scratch folder, and the request's file in it.
inline constexpr const char* capture_folder_variable = "WARPTUNE_CAPTURE_FOLDER";
inline constexpr const char* capture_request_file = "request";
inline constexpr const char* capture_record_extension = ".record";

struct CaptureRequest {
  std::vector<std::string> kernels;  ///< Names without namespaces and template arguments.
  std::vector<std::string> symbols;  ///< The qualified names of __constant__ variables.
  std::int64_t max_bytes = 0;        ///< The limit for all files in the folder.
};

struct KernelTime {
  std::int64_t launches = 0;
  double total_us = 0;
};

struct CaptureRecord {
  std::map<std::string, KernelTime> times;     ///< By demangled name.
  std::map<std::string, SeenLaunch> launches;  ///< By the names of the request.
  std::map<std::string, std::string>
      problems;  ///< Why a kernel has no launch, or with "" why nothing worked.
};

/// The parts of a kernel's name.
struct KernelName {
  std::string whole;  ///< It has the namespaces and the template arguments, but no parameters.
  std::string plain;
  std::vector<std::string> template_arguments;
};

/// Takes a name that may be mangled.
KernelName parse_kernel_name(const std::string& name);

/// These read and replace a whole file of bytes. They throw Error.
std::string read_bytes(const std::filesystem::path& file);
void write_bytes(const std::filesystem::path& file, std::string_view bytes);

}  // namespace warptune
