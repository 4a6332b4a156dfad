#include "tuner/capture/module/launch_recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "tuner/process/shared_library.hpp"

namespace warptune {
namespace {

/// Calls a function of the driver, which the program has loaded. Returns whether it succeeded.
template <class... Arguments>
bool driver_call(const char* function, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return library_function<CUresult (*)(Arguments...)>(driver, function, "the driver")(arguments...) ==
         CUDA_SUCCESS;
}

/// Returns the name that a variable has in a module, such as _ZN6tables7weightsE for tables::weights.
std::string mangled_variable(const std::string& name) {
  if (name.find("::") == std::string::npos) return name;
  std::string mangled = "_ZN";
  for (const std::string_view part : split_trimmed(name, ':')) {
    if (!part.empty()) mangled += fmt::format("{}{}", part.size(), part);
  }
  return mangled + 'E';
}

bool have_same_contents(const std::string& file, const std::string& other) {
  std::ifstream a(file, std::ios::binary), b(other, std::ios::binary);
  return std::equal(std::istreambuf_iterator(a), {}, std::istreambuf_iterator(b), {});
}

}  // namespace

bool LaunchRecorder::runs_now(void* stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver_call("cuStreamIsCapturing", stream, &status) && status == CU_STREAM_CAPTURE_STATUS_NONE;
}

LaunchRecorder::LaunchRecorder(const cupti::LaunchParameters& launch, std::span<const std::string> symbols,
                               std::filesystem::path prefix, std::int64_t max_bytes)
    : stream_(static_cast<CUstream>(launch.stream)),
      function_(static_cast<CUfunction>(launch.function)),
      prefix_(std::move(prefix)),
      bytes_left_(max_bytes) {
  // The runtime passes a kernel's handle where a function's is declared.
  if (CUfunction function = nullptr; driver_call("cuKernelGetFunction", &function, function_))
    function_ = function;
  std::ranges::copy(launch.grid, seen_.grid.begin());
  std::ranges::copy(launch.block, seen_.block.begin());
  seen_.shared_bytes = launch.shared_bytes;
  read_arguments(launch);
  find_arrays();
  std::int64_t needed = 0;
  for (const auto& [address, array] : seen_.arrays) needed += array.bytes;
  if (needed > bytes_left_) {
    throw Error(fmt::format("its arrays take {}, and --max-size leaves {}",
                            format_bytes(static_cast<double>(needed)),
                            format_bytes(static_cast<double>(std::max<std::int64_t>(bytes_left_, 0)))));
  }
  for (auto& [address, array] : seen_.arrays) array.before = save(address, array.bytes, "before");
  find_symbols(symbols);
}

LaunchRecorder::~LaunchRecorder() {
  std::error_code ignored;
  for (const std::filesystem::path& file : files_) std::filesystem::remove(file, ignored);
}

void LaunchRecorder::read_arguments(const cupti::LaunchParameters& launch) {
  const char* packed = nullptr;
  for (void** entry = launch.extra; entry != nullptr && *entry != CU_LAUNCH_PARAM_END; entry += 2) {
    if (*entry == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(entry[1]);
  }
  if (packed == nullptr && launch.arguments == nullptr) return;
  std::size_t offset = 0, bytes = 0;
  for (std::size_t i = 0; driver_call("cuFuncGetParamInfo", function_, i, &offset, &bytes); ++i)
    seen_.arguments.emplace_back(
        packed != nullptr ? packed + offset : static_cast<const char*>(launch.arguments[i]), bytes);
}

/// Any aligned word of an argument that points into an allocation may be an array. It ends with the
/// allocation, or where the next array starts.
void LaunchRecorder::find_arrays() {
  constexpr std::size_t pool_granularity = std::size_t{2} << 20;
  for (const std::string& argument : seen_.arguments) {
    for (std::size_t at = 0; at + sizeof(CUdeviceptr) <= argument.size(); at += sizeof(CUdeviceptr)) {
      CUdeviceptr address = 0, start = 0;
      std::size_t bytes = 0;
      std::memcpy(&address, &argument[at], sizeof address);
      if (address == 0 || !driver_call("cuMemGetAddressRange_v2", &start, &bytes, address)) continue;
      seen_.arrays[address] = {.bytes = static_cast<std::int64_t>(start + bytes - address),
                               .may_be_pooled = start != address || bytes % pool_granularity == 0};
    }
  }
  for (auto& [address, array] : seen_.arrays) {
    const auto next = seen_.arrays.upper_bound(address);
    if (next != seen_.arrays.end() && std::cmp_less(next->first - address, array.bytes))
      array = {.bytes = static_cast<std::int64_t>(next->first - address), .may_be_pooled = true};
  }
}

void LaunchRecorder::find_symbols(std::span<const std::string> symbols) {
  CUmodule module = nullptr;
  if (symbols.empty() || !driver_call("cuFuncGetModule", &module, function_)) return;
  for (const std::string& name : symbols) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (!driver_call("cuModuleGetGlobal_v2", &address, &bytes, module, mangled_variable(name).c_str()))
      continue;
    const auto length = static_cast<std::int64_t>(bytes);
    seen_.symbols[name] = {.bytes = length, .before = save(address, length, "before")};
  }
}

std::string LaunchRecorder::save(std::uint64_t address, std::int64_t bytes, const char* extension) {
  constexpr std::int64_t piece_bytes = std::int64_t{16} << 20;
  bytes_left_ -= bytes;
  if (bytes_left_ < 0) throw Error("its arrays and their expected contents take more than --max-size");
  const std::filesystem::path file =
      files_.emplace_back(fmt::format("{}-{:x}.{}", prefix_.string(), address, extension));
  std::ofstream stream(file, std::ios::binary);
  std::vector<char> piece(std::min(bytes, piece_bytes));
  for (std::int64_t done = 0; done < bytes; done += piece_bytes) {
    const std::int64_t length = std::min(bytes - done, piece_bytes);
    if (!driver_call("cuMemcpyDtoHAsync_v2", piece.data(), address + done, length, stream_) ||
        !driver_call("cuStreamSynchronize", stream_)) {
      throw Error("its arrays could not be read, perhaps because a kernel has failed");
    }
    stream.write(piece.data(), length);
  }
  if (!stream.flush()) throw Error("cannot write " + file.string());
  return file;
}

SeenLaunch LaunchRecorder::finish() {
  for (auto& [address, array] : seen_.arrays) {
    array.after = save(address, array.bytes, "after");
    if (!have_same_contents(array.before, array.after)) continue;
    std::filesystem::remove(std::exchange(array.after, {}));
    bytes_left_ += array.bytes;
  }
  files_.clear();
  return std::move(seen_);
}

}  // namespace warptune
