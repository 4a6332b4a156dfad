#pragma once

#include <map>
#include <memory>
#include <optional>

#include "tuner/compile/program.hpp"
#include "tuner/process/file_descriptor.hpp"

namespace warptune {

/// A host function of a SharedLibrary. A KernelLaunch of the kind Function points at one.
struct HostFunction {
  /// Calls the function. Returns null, or what went wrong.
  const char* (*call)(void** arguments, void* stream) = nullptr;
  /// Returns and clears the latest error of the library's CUDA runtime, or returns null.
  const char* (*take_cuda_error)() = nullptr;
  /// Returns the floating-point number that the latest call has returned.
  double (*returned_number)() = nullptr;
  std::vector<int> argument_bytes;
  /// What the worker has captured of its calls, by the bytes of their arguments.
  std::map<std::string, std::shared_ptr<void>> captures;
};

/// An Image that is a shared library, loaded into this process. It needs no GPU.
class SharedLibrary {
 public:
  /// Throws Error if it cannot be loaded.
  explicit SharedLibrary(const Image& image);
  ~SharedLibrary();
  SharedLibrary(const SharedLibrary&) = delete;
  SharedLibrary& operator=(const SharedLibrary&) = delete;

  /// Returns the host function with that C++ name, or null if that is a kernel.
  HostFunction* host_function(const std::string& name);

  /// Returns the accessor that has this lowered name.
  void* accessor(const std::string& name) const;

  void forget_captures();

 private:
  FileDescriptor file_;
  void* handle_ = nullptr;
  std::map<std::string, HostFunction> functions_;
};

}  // namespace warptune
