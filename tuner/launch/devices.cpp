#include "tuner/launch/devices.hpp"

#include <fmt/core.h>

#include <cstdint>

namespace warptune {
namespace {

/// Returns an attribute of at most eight bytes, or nothing for memory that the driver does not know.
std::optional<std::uint64_t> pointer_attribute(const Driver& driver, CUpointer_attribute which,
                                               const void* array) {
  std::uint64_t value = 0;
  if (driver.cuPointerGetAttribute(&value, which, reinterpret_cast<CUdeviceptr>(array)) != CUDA_SUCCESS)
    return std::nullopt;
  return value;
}

bool has_memory(const warptune_argument& argument) {
  return argument.name != nullptr && argument.data != nullptr && argument.count != WARPTUNE_SCALAR &&
         argument.count != 0;
}

}  // namespace

std::optional<int> optional_device(int device) {
  if (device == WARPTUNE_ANY_DEVICE) return std::nullopt;
  if (device < 0) throw InputError(fmt::format("there is no GPU {}", device));
  return device;
}

Devices::Devices() {
  int count = 0;
  driver_.check(driver_.cuDeviceGetCount(&count), "counting the GPUs");
  primary_contexts_.resize(count);
}

CUcontext Devices::primary_context(int device) {
  if (device < 0 || device >= count())
    throw InputError(fmt::format("there is no GPU {}; this process sees {}", device, count()));
  CUcontext& context = primary_contexts_[device];
  if (context == nullptr) context = driver_.retain_primary_context(device);
  return context;
}

std::optional<int> Devices::device_of(const void* array) const {
  const auto device = pointer_attribute(driver_, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, array);
  if (!device ||
      pointer_attribute(driver_, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, array) != CU_MEMORYTYPE_DEVICE ||
      pointer_attribute(driver_, CU_POINTER_ATTRIBUTE_IS_MANAGED, array) == 1U)
    return std::nullopt;
  return static_cast<int>(*device);
}

ContextScope::ContextScope(Devices& devices) : devices_(devices), driver_(devices.driver()) {
  driver_.check(driver_.cuCtxGetCurrent(&original_), "finding the current context");
  current_ = original_;
}

ContextScope::~ContextScope() {
  if (current_ != original_) driver_.cuCtxSetCurrent(original_);
}

void ContextScope::enter(CUcontext context) {
  if (context != current_) driver_.check(driver_.cuCtxSetCurrent(context), "entering a GPU's context");
  current_ = context;
}

CUcontext ContextScope::context() {
  if (current_ == nullptr) {
    enter(devices_.primary_context(0));
    original_ = current_;
  }
  return current_;
}

int ContextScope::current_device() const {
  CUdevice device = 0;
  if (devices_.count() > 1) driver_.check(driver_.cuCtxGetDevice(&device), "finding the current GPU");
  return device;
}

void ContextScope::enter_device(int device) {
  if (current_ == nullptr || current_device() != device) enter(devices_.primary_context(device));
}

void ContextScope::enter_context_of(CUstream stream) {
  if (is_default_stream(stream)) return;
  CUcontext context = nullptr;
  driver_.check(driver_.cuStreamGetCtx(stream, &context), "finding the stream's context");
  enter(context);
}

void ContextScope::enter_device_of(CUstream stream) {
  CUcontext before = current_;
  enter_context_of(stream);
  if (before == nullptr || current_ == before) return;
  // A stream of another context on the same GPU, such as a green context, does not change the context.
  CUcontext streams_context = current_;
  const int streams_device = current_device();
  enter(before);
  if (current_device() != streams_device) enter(streams_context);
}

const warptune_argument* ContextScope::first_unreachable(std::span<const warptune_argument> arguments) const {
  const std::optional<int> here = current_ != nullptr ? std::optional(current_device()) : std::nullopt;
  for (const warptune_argument& argument : arguments) {
    if (!has_memory(argument)) continue;
    // The usual case takes this one query.
    const auto device = pointer_attribute(driver_, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, argument.data);
    if (!device || static_cast<int>(*device) == here || !devices_.device_of(argument.data)) continue;
    const bool is_mapped_from_peer =
        here && pointer_attribute(driver_, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, argument.data) ==
                    CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
    if (!is_mapped_from_peer) return &argument;
  }
  return nullptr;
}

void ContextScope::enter_for_launch(std::optional<int> device, CUstream stream,
                                    std::span<const warptune_argument> arguments) {
  if (device) enter_device(*device);
  if (devices_.count() == 1) return;
  enter_device_of(stream);
  if (device) {
    if (is_default_stream(stream) || current_device() == *device) return;
    throw InputError(
        fmt::format("the stream is on GPU {}, but the launch is for GPU {}", current_device(), *device));
  }
  const warptune_argument* stray = first_unreachable(arguments);
  if (stray == nullptr) return;
  std::string other = "the stream";
  if (is_default_stream(stream)) {
    other = fmt::format("argument '{}'", stray->name);
    enter_device(devices_.device_of(stray->data).value_or(0));
    stray = first_unreachable(arguments);
    if (stray == nullptr) return;
  }
  throw InputError(fmt::format("argument '{}' is on GPU {}, but {} is on GPU {}", stray->name,
                               devices_.device_of(stray->data).value_or(0), other, current_device()));
}

}  // namespace warptune
