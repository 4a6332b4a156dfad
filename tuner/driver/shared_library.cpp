#include "tuner/driver/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "db/base/error.hpp"
#include "tuner/process/child_process.hpp"

namespace warptune {
namespace {

std::string path_of(const FileDescriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace

SharedLibrary::SharedLibrary(const Image& image) : file_(memory_file("warptune-functions")) {
  if (write(file_.get(), image.cubin.data(), image.cubin.size()) != std::ssize(image.cubin))
    throw Error(fmt::format("cannot load the host functions: {}", std::strerror(errno)));
  handle_ = dlopen(path_of(file_).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) throw Error(fmt::format("cannot load the host functions: {}", dlerror()));
  for (const auto& [name, entry] : image.kernels) {
    if (!entry.lowered_name.starts_with("warptune_function_")) continue;
    functions_[name] = {
        reinterpret_cast<decltype(HostFunction::call)>(accessor(entry.lowered_name)),
        reinterpret_cast<decltype(HostFunction::take_cuda_error)>(accessor("warptune_take_cuda_error")),
        reinterpret_cast<decltype(HostFunction::returned_number)>(accessor("warptune_returned_number")),
        entry.argument_bytes};
  }
}

SharedLibrary::~SharedLibrary() {
  functions_.clear();
  dlclose(handle_);
  // The loader knows a library by its path. If this one stays loaded, no other may get the same descriptor.
  if (dlopen(path_of(file_).c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) static_cast<void>(file_.release());
}

HostFunction* SharedLibrary::host_function(const std::string& name) {
  const auto found = functions_.find(name);
  return found != functions_.end() ? &found->second : nullptr;
}

void* SharedLibrary::accessor(const std::string& name) const { return dlsym(handle_, name.c_str()); }

void SharedLibrary::forget_captures() {
  for (auto& [name, function] : functions_) function.captures.clear();
}

}  // namespace warptune
