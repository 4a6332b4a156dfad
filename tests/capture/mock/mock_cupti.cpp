#include "tests/capture/mock/mock_cupti.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace warptune::testing {
namespace {

struct Allocation {
  std::vector<float> floats;
  std::string symbol;
};

struct Mock {
  std::map<std::uintptr_t, Allocation> memory;
  void (*on_call)(void*, int, unsigned, const cupti::CallbackData*) = nullptr;
  void* subscriber = nullptr;
  void (*give_buffer)(void**, std::size_t*, std::size_t*) = nullptr;
  void (*take_buffer)(void*, unsigned, void*, std::size_t, std::size_t) = nullptr;
  std::vector<cupti::KernelActivity> activities;
  int passes = 0;
};

Mock& mock() {
  static auto* const state = new Mock;
  return *state;
}

}  // namespace

void start_mock_driver() {
  mock();
  if (const char* file = std::getenv("CUDA_INJECTION64_PATH"))
    reinterpret_cast<int (*)()>(dlsym(dlopen(file, RTLD_NOW), "InitializeInjection"))();
}

float* mock_allocate(std::size_t count, const char* symbol) {
  Allocation allocation{std::vector<float>(count), symbol};
  float* start = allocation.floats.data();
  mock().memory[reinterpret_cast<std::uintptr_t>(start)] = std::move(allocation);
  return start;
}

void mock_launch(MockKernel& kernel, cupti::LaunchParameters launch, int time_us,
                 const std::function<void()>& work) {
  const int success = 0;
  launch.function = &kernel;
  for (const int is_exit : {0, 1}) {
    if (is_exit != 0) work();
    const cupti::CallbackData call{is_exit, "cuLaunchKernel", &launch, &success, kernel.mangled_name};
    if (mock().on_call != nullptr)
      mock().on_call(mock().subscriber, cupti::driver_domain, cupti::Launch, &call);
  }
  mock().activities.push_back(
      {.kind = cupti::kernel_activity, .end_ns = std::uint64_t{1000} * time_us, .name = kernel.mangled_name});
}

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
extern "C" {

int cuptiGetResultString(int /*status*/, const char** name) { return *name = "CUPTI_ERROR_MOCK", 0; }
int cuptiSubscribe(void** /*handle*/, decltype(Mock::on_call) on_call, void* subscriber) {
  mock().on_call = on_call;
  mock().subscriber = subscriber;
  return 0;
}
int cuptiEnableCallback(unsigned /*on*/, void* /*handle*/, int /*domain*/, unsigned /*function*/) {
  return 0;
}
int cuptiActivityEnable(int /*kind*/) { return 0; }
int cuptiActivityRegisterCallbacks(decltype(Mock::give_buffer) give, decltype(Mock::take_buffer) take) {
  mock().give_buffer = give;
  mock().take_buffer = take;
  return 0;
}
int cuptiActivityFlushAll(unsigned /*flags*/) {
  void* buffer = nullptr;
  std::size_t bytes = 0, records = 0;
  mock().give_buffer(&buffer, &bytes, &records);
  const std::size_t used = mock().activities.size() * sizeof(cupti::KernelActivity);
  if (used != 0) std::memcpy(buffer, mock().activities.data(), used);
  mock().take_buffer(nullptr, 0, buffer, bytes, used);
  return 0;
}
int cuptiActivityGetNextRecord(cupti::KernelActivity* buffer, std::size_t used,
                               cupti::KernelActivity** record) {
  *record = *record == nullptr ? buffer : *record + 1;
  return static_cast<int>(static_cast<std::size_t>(*record - buffer) * sizeof *buffer >= used);
}

// The range profiler needs three passes, lacks the tensor metric, and gives each metric the length of its
// name.
int cuptiProfilerInitialize(void* /*parameters*/) { return 0; }
int cuptiDeviceGetChipName(void* /*parameters*/) { return 0; }
int cuptiProfilerGetCounterAvailability(void* /*parameters*/) {
  return std::getenv("MOCK_COUNTERS_FORBIDDEN") != nullptr ? cupti::insufficient_privileges : 0;
}
int cuptiProfilerHostInitialize(void* /*parameters*/) { return 0; }
int cuptiProfilerHostConfigAddMetrics(const cupti::AddMetrics* add) {
  return static_cast<int>(std::any_of(add->names, add->names + add->count, [](const char* name) {
    return std::strstr(name, "tensor") != nullptr;
  }));
}
int cuptiProfilerHostGetConfigImageSize(void* /*parameters*/) { return 0; }
int cuptiProfilerHostGetConfigImage(void* /*parameters*/) { return 0; }
int cuptiRangeProfilerEnable(cupti::Enable* enable) {
  enable->profiler = &mock();
  return mock().passes = 0;
}
int cuptiRangeProfilerDisable(void* /*parameters*/) { return 0; }
int cuptiRangeProfilerGetCounterDataSize(void* /*parameters*/) { return 0; }
int cuptiRangeProfilerCounterDataImageInitialize(void* /*parameters*/) { return 0; }
int cuptiRangeProfilerSetConfig(void* /*parameters*/) { return 0; }
int cuptiRangeProfilerStart(void* /*parameters*/) { return 0; }
int cuptiRangeProfilerStop(cupti::Stop* stop) {
  return stop->all_passes_done = ++mock().passes % 3 == 0 ? 1 : 0, 0;
}
int cuptiRangeProfilerDecodeData(void* /*parameters*/) { return 0; }
int cuptiProfilerHostEvaluateToGpuValues(const cupti::Evaluate* all) {
  std::transform(all->names, all->names + all->count, all->values, std::strlen);
  return 0;
}

int cuStreamIsCapturing(void* /*stream*/, int* status) { return *status = 0; }
int cuStreamSynchronize(void* /*stream*/) { return 0; }
int cuKernelGetFunction(void** /*function*/, void* /*kernel*/) { return 1; }
int cuFuncGetModule(void** /*module*/, void* /*function*/) { return 0; }
int cuFuncGetParamInfo(const MockKernel* kernel, std::size_t index, std::size_t* /*offset*/,
                       std::size_t* bytes) {
  if (index >= kernel->argument_bytes.size()) return 1;
  return *bytes = kernel->argument_bytes[index], 0;
}
int cuMemGetAddressRange_v2(std::uintptr_t* start, std::size_t* bytes, std::uintptr_t address) {
  for (const auto& [first, allocation] : mock().memory) {
    *start = first;
    *bytes = allocation.floats.size() * sizeof(float);
    if (address >= first && address < first + *bytes) return 0;
  }
  return 1;
}
int cuModuleGetGlobal_v2(std::uintptr_t* start, std::size_t* bytes, void* /*module*/, const char* name) {
  for (const auto& [first, allocation] : mock().memory) {
    if (allocation.symbol == name) return cuMemGetAddressRange_v2(start, bytes, first);
  }
  return 1;
}
int cuMemcpyDtoHAsync_v2(void* to, std::uintptr_t from, std::size_t bytes, void* /*stream*/) {
  return std::memcpy(to, reinterpret_cast<const void*>(from), bytes), 0;
}
}
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)

}  // namespace warptune::testing
