// The symbols here are written from each version's cuda.h, and not taken from the product's list, so that the
// product fails here if it asks for one that the version lacks.
#include "tests/launch/mock_driver/mock_driver.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <deque>
#include <fstream>
#include <optional>
#include <span>
#include <string_view>

#include "tests/launch/mock_driver/mock_settings.hpp"

using warptune::testing::mock_driver;
using warptune::testing::mock_number;
using warptune::testing::mock_text;
using warptune::testing::MockDriver;

MockDriver& warptune::testing::mock_driver() {
  static MockDriver driver;
  return driver;
}

struct CUctx_st {
  bool retained = false;
};
struct CUevent_st {
  std::optional<double> time_us;
  int device = 0;
};
struct CUmod_st {
  int number = 0;
};
struct CUgraph_st {
  double duration_us = 0;
};
struct CUgraphExec_st {
  double duration_us = 0;
};

namespace {

using Function = std::pair<const std::string, unsigned>;

constexpr int device_count = 2;
constexpr std::size_t memory_bytes = std::size_t{80} << 30;

template <class T>
CUresult give(T* place, std::type_identity_t<T> value) {
  *place = value;
  return CUDA_SUCCESS;
}

/// Returns a new object that lives as long as the process.
template <class T>
T* kept(T object) {
  static std::deque<T> all;
  return &all.emplace_back(std::move(object));
}

CUcontext primary_context(CUdevice device) {
  static std::array<CUctx_st, device_count> contexts;
  return &contexts.at(device);
}

int current_device() { return mock_driver().current == primary_context(1) ? 1 : 0; }
bool is_sliced() { return mock_number("MIG") != 0; }
int driver_version() { return mock_number("CUDA_VERSION", MOCK_CUDA_MAJOR * 1000); }

void log_call(const std::string& call, CUstream stream) {
  if (const std::string file = mock_text("LOG"); !file.empty())
    std::ofstream(file, std::ios::app) << call << " in " << reinterpret_cast<std::uintptr_t>(stream) << '\n';
}

CUresult take_time(double duration_us) {
  MockDriver& driver = mock_driver();
  (driver.capture != nullptr ? driver.capture->duration_us : driver.clock_us) += duration_us;
  return CUDA_SUCCESS;
}

/// Returns whether a capture forbids the calls that CUDA calls potentially unsafe.
bool forbids_unsafe_calls() {
  return mock_driver().capture != nullptr && mock_driver().capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
}

bool is_captured(CUstream stream) {
  return mock_driver().capture != nullptr && stream == mock_driver().captured_stream;
}

CUcontext context_of(CUstream stream) {
  const auto number = reinterpret_cast<std::uintptr_t>(stream);
  if (number / MockDriver::stream_on_device_1 == 1) return primary_context(1);
  if (number <= 2) return mock_driver().current;
  return mock_driver().created_streams.contains(stream) ? mock_driver().created_streams[stream]
                                                        : primary_context(0);
}

CUresult wait_for_device() {
  ++mock_driver().waits;
  return mock_driver().capture != nullptr ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : mock_driver().fault;
}

/// Returns the major version of the CUDA that made a cubin. Only the later ones have a note that says so.
int cuda_major_of(const char* cubin) {
  Elf64_Ehdr header{};
  std::memcpy(&header, cubin, sizeof header);
  constexpr std::string_view note = "Cuda compilation tools, release ";
  const std::size_t at = std::string_view(cubin, header.e_shoff).find(note);
  return at == std::string_view::npos ? 12 : std::stoi(cubin + at + note.size());
}

bool take_exclusive_device(CUdevice device) {
  const char* folder = std::getenv("WARPTUNE_LOCK_DIR");
  if (folder == nullptr) return false;
  const int file = open((folder + ("/context-" + std::to_string(device))).c_str(), O_RDONLY | O_CREAT, 0600);
  if (flock(file, LOCK_EX | LOCK_NB) == 0) return true;
  close(file);
  return false;
}

}  // namespace

// CUDA 13's header hides the first version of these two behind the second.
#undef cuDeviceGetUuid
#undef cuEventElapsedTime

#pragma GCC visibility push(default)
extern "C" {

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return give(version, driver_version()); }

CUresult cuGetErrorName(CUresult error, const char** name) {
  const std::map<CUresult, const char*> names{
      {CUDA_ERROR_DEVICE_UNAVAILABLE, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
      {CUDA_ERROR_INVALID_IMAGE, "CUDA_ERROR_INVALID_IMAGE"},
      {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"}};
  return names.contains(error) ? give(name, names.at(error)) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuGetErrorString(CUresult, const char** meaning) { return give(meaning, "from the mock driver"); }

// Devices

CUresult cuDeviceGetCount(int* count) { return give(count, mock_number("DEVICES", device_count)); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ordinal < device_count ? give(device, ordinal) : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return give(bytes, memory_bytes); }

CUresult cuDeviceGetName(char* name, int capacity, CUdevice) {
  std::snprintf(name, capacity, "Acme Big 80GB%s", is_sliced() ? " MIG 3g.40gb" : "");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* text, int capacity, CUdevice device) {
  std::snprintf(text, capacity, "0000:0%d:00.0", is_sliced() ? 0 : device);
  return CUDA_SUCCESS;
}

// The first version gives a slice the identity of its card.
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  std::memset(uuid, 0xc0 + (is_sliced() ? 0 : device), sizeof *uuid);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  std::memset(uuid, (is_sliced() ? 0xe0 : 0xc0) + device, sizeof *uuid);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, mock_number("COMPUTE_MODE")},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, mock_number("SMS", is_sliced() ? 60 : 132)},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20}};
  return values.contains(attribute) ? give(value, values.at(attribute)) : CUDA_ERROR_INVALID_VALUE;
}

// Contexts

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  const int mode = mock_number("COMPUTE_MODE");
  if (mode == CU_COMPUTEMODE_PROHIBITED) return CUDA_ERROR_UNKNOWN;
  CUcontext primary = primary_context(device);
  if (mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS && !primary->retained && !take_exclusive_device(device))
    return CUDA_ERROR_DEVICE_UNAVAILABLE;
  primary->retained = true;
  return give(context, primary);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  *flags = 0;
  return give(active, primary_context(device)->retained ? 1 : 0);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, mock_driver().current); }
CUresult cuCtxSetCurrent(CUcontext context) { return give(&mock_driver().current, context); }
CUresult cuCtxGetDevice(CUdevice* device) {
  return mock_driver().current != nullptr ? give(device, current_device()) : CUDA_ERROR_INVALID_CONTEXT;
}
CUresult cuCtxSynchronize() { return wait_for_device(); }

CUresult cuCtxPushCurrent(CUcontext context) {
  mock_driver().covered.push_back(mock_driver().current);
  return cuCtxSetCurrent(context);
}

CUresult cuCtxPopCurrent(CUcontext* popped) {
  MockDriver& driver = mock_driver();
  if (driver.covered.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  if (popped != nullptr) *popped = driver.current;
  driver.current = driver.covered.back();
  driver.covered.pop_back();
  return CUDA_SUCCESS;
}

// Streams, events and graphs

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  *stream = reinterpret_cast<CUstream>(kept(0));
  return give(&mock_driver().created_streams[*stream], mock_driver().current);
}

CUresult cuStreamSynchronize(CUstream stream) {
  log_call("synchronize on device " + std::to_string(current_device()), stream);
  if (mock_driver().capture != nullptr && !is_captured(stream) && !forbids_unsafe_calls())
    return CUDA_SUCCESS;
  return wait_for_device();
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  ++mock_driver().queries;
  return give(context, context_of(stream));
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  ++mock_driver().queries;
  if (is_captured(stream)) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  return give(id, reinterpret_cast<std::uintptr_t>(stream) + (mock_driver().stream_generation << 48));
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent, unsigned) {
  log_call("wait", stream);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  ++mock_driver().live_events;
  return give(event, kept(CUevent_st{.device = current_device()}));
}

CUresult cuEventDestroy(CUevent) {
  --mock_driver().live_events;
  return CUDA_SUCCESS;
}

// An event that is recorded during a capture has no time.
CUresult cuEventRecord(CUevent event, CUstream stream) {
  if (context_of(stream) != primary_context(event->device)) return CUDA_ERROR_INVALID_HANDLE;
  log_call("record", stream);
  const MockDriver& driver = mock_driver();
  return give(&event->time_us, driver.capture == nullptr ? std::optional(driver.clock_us) : std::nullopt);
}

CUresult cuEventElapsedTime(float* ms, CUevent from, CUevent to) {
  if (!from->time_us || !to->time_us) return CUDA_ERROR_INVALID_HANDLE;
  return give(ms, static_cast<float>((*to->time_us - *from->time_us) / 1e3));
}

#if MOCK_CUDA_MAJOR >= 13
CUresult cuEventElapsedTime_v2(float* ms, CUevent from, CUevent to) {
  return cuEventElapsedTime(ms, from, to);
}
#endif

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  ++mock_driver().queries;
  return give(status, is_captured(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

// NOLINTNEXTLINE(readability-identifier-naming)
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph*,
                                   const CUgraphNode**, size_t*) {
  *id = mock_driver().captures_begun;
  return cuStreamIsCapturing(stream, status);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, mock_driver().capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  if (stream == nullptr) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (mock_driver().capture != nullptr) return CUDA_ERROR_ILLEGAL_STATE;
  mock_driver().captured_stream = stream;
  ++mock_driver().captures_begun;
  return give(&mock_driver().capture, kept(CUgraph_st{}));
}

CUresult cuStreamEndCapture(CUstream, CUgraph* graph) {
  if (mock_driver().capture == nullptr) return CUDA_ERROR_ILLEGAL_STATE;
  *graph = mock_driver().capture;
  return give(&mock_driver().capture, nullptr);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return give(executable, kept(CUgraphExec_st{graph->duration_us}));
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  log_call("graph", stream);
  return take_time(executable->duration_us);
}

CUresult cuGraphExecDestroy(CUgraphExec) { return CUDA_SUCCESS; }
CUresult cuGraphDestroy(CUgraph) { return CUDA_SUCCESS; }

// Modules and memory

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (std::memcmp(image, ELFMAG, SELFMAG) != 0 ||
      cuda_major_of(static_cast<const char*>(image)) > driver_version() / 1000)
    return CUDA_ERROR_INVALID_IMAGE;
  if (forbids_unsafe_calls()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  return give(module, kept(CUmod_st{mock_driver().modules_loaded++}));
}

CUresult cuModuleUnload(CUmodule) {
  ++mock_driver().modules_unloaded;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  Function& entry = *mock_driver().shared_bytes_allowed.emplace(name, 48 * 1024).first;
  return give(function, reinterpret_cast<CUfunction>(&entry));
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char*) {
  *bytes = 64;
  return give(address, MockDriver::symbol_address + CUdeviceptr{0x100} * module->number);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
    mock_driver().launch_attributes += "carveout " + std::to_string(value) + ';';
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_SUCCESS;
  return give(&reinterpret_cast<Function*>(function)->second, value);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  if (forbids_unsafe_calls()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  auto& allocations = mock_driver().allocations;
  *address = (allocations.empty() ? 0 : allocations.rbegin()->first) + (1ULL << 40);
  allocations[*address] = bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  if (forbids_unsafe_calls()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  return mock_driver().allocations.erase(address) == 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *total = memory_bytes;
  return give(free, memory_bytes);
}

CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned) {
  return give<void*>(memory, kept(std::vector<char>(bytes))->data());
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  ++mock_driver().queries;
  const int device = (address & MockDriver::on_device_1) != 0 ? 1 : 0;
  const bool is_mapped = device == current_device() || mock_driver().has_peer_access;
  const std::map<CUpointer_attribute, int> values{
      {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
       (address & MockDriver::on_host) != 0 ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE},
      {CU_POINTER_ATTRIBUTE_IS_MANAGED, (address & MockDriver::managed) != 0 ? 1 : 0},
      {CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,
       is_mapped ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE},
      {CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, device}};
  if (address == 0 || !values.contains(attribute)) return CUDA_ERROR_INVALID_VALUE;
  return give(static_cast<int*>(value), values.at(attribute));
}

// The tests that tune on "device" arrays give the addresses of host memory.
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  std::memcpy(std::bit_cast<void*>(to), std::bit_cast<void*>(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle*, CUdeviceptr) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuMemsetD8Async(CUdeviceptr, unsigned char, size_t, CUstream) { return take_time(1); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr, const void*, size_t, CUstream) { return take_time(1); }

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr, size_t bytes, CUstream) {
  std::memset(to, 0, bytes);
  return take_time(1);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
  if (mock_driver().on_copy) mock_driver().on_copy(to, from, bytes);
  return take_time(1 + static_cast<double>(bytes) / 1e6);
}

// A mock descriptor starts with its array's address.
CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType, cuuint32_t, void* address,
                                const cuuint64_t*, const cuuint64_t*, const cuuint32_t*, const cuuint32_t*,
                                CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
                                CUtensorMapFloatOOBfill) {
  if (reinterpret_cast<std::uintptr_t>(map) % 64 != 0) return CUDA_ERROR_INVALID_VALUE;
  map->opaque[0] = reinterpret_cast<std::uintptr_t>(address);
  return CUDA_SUCCESS;
}

// Launches

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads, size_t) {
  return give(blocks, std::min(32, 2048 / threads));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned, unsigned, unsigned block_x, unsigned,
                        unsigned, unsigned shared_bytes, CUstream stream, void** arguments, void**) {
  const auto& [name, shared_bytes_allowed] = *reinterpret_cast<Function*>(function);
  if (shared_bytes > shared_bytes_allowed) return CUDA_ERROR_INVALID_VALUE;
  MockDriver& driver = mock_driver();
  log_call("launch on device " + std::to_string(current_device()), stream);
  if (const std::string file = mock_text("SHAPES"); !file.empty())
    std::ofstream(file, std::ios::app)
        << grid_x << ' ' << block_x << ' ' << *static_cast<CUdeviceptr*>(arguments[0]) << '\n';
  if (driver.on_launch) driver.on_launch({name, grid_x, block_x, shared_bytes, stream, arguments});
  if (static_cast<int>(block_x) == mock_number("FAULTING_BLOCK")) driver.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  take_time(100 + block_x);
  return driver.launch_result;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void**) {
  std::string& attributes = mock_driver().launch_attributes;
  for (const CUlaunchAttribute& each : std::span(config->attrs, config->numAttrs)) {
    if (each.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      attributes += "cluster " + std::to_string(each.value.clusterDim.x) + ';';
    if (each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) attributes += "cooperative;";
    if (each.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) attributes += "dependent;";
  }
  return cuLaunchKernel(function, config->gridDimX, 1, 1, config->blockDimX, 1, 1, config->sharedMemBytes,
                        config->hStream, arguments, nullptr);
}

// A mock texture object is its array's address plus one.
CUresult cuTexObjectCreate(CUtexObject* object, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC*,
                           const CUDA_RESOURCE_VIEW_DESC*) {
  return give(object, resource->res.linear.devPtr + 1);
}
CUresult cuTexObjectDestroy(CUtexObject) { return CUDA_SUCCESS; }

}  // extern "C"
#pragma GCC visibility pop
