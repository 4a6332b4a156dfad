#include "tuner/worker/cuda_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "db/model/timing_thresholds.hpp"
#include "tuner/driver/cuda_module.hpp"
#include "tuner/driver/cuda_stream.hpp"
#include "tuner/worker/function_replayer.hpp"
#include "tuner/worker/nvml.hpp"

namespace warptune {

namespace {

void throw_device_error(const Driver& driver, CUresult result, std::string_view doing) {
  // A kernel's fault sticks to the context and is returned by whatever is called next.
  const bool fault = driver.cuCtxSynchronize() != CUDA_SUCCESS;
  if (fault) throw DeviceError(DeviceError::Kind::Fault, driver.describe(result));
  throw DeviceError(
      result == CUDA_ERROR_OUT_OF_MEMORY ? DeviceError::Kind::OutOfMemory : DeviceError::Kind::Refused,
      fmt::format("{}: {}", doing, driver.describe(result)));
}

std::string bus_id(const Driver& cuda, CUdevice device) {
  std::array<char, 32> text{};
  cuda.cuDeviceGetPCIBusId(text.data(), text.size() - 1, device);
  return text.data();
}

class CudaDevice final : public Device {
 public:
  CudaDevice(const Driver& driver, int ordinal) : cuda_(driver) {
    cuda_.check(cuda_.cuDeviceGet(&device_, ordinal), "finding the GPU");
    cuda_.cuDeviceGetAttribute(&threads_per_sm_, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, device_);
    cuda_.enter_primary_context(device_);

    cuda_.check(cuda_.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "opening the GPU");
    cuda_.on_failure = throw_device_error;
    functions_.emplace(cuda_, stream_);

    nvml_ = std::async(std::launch::async, [bus = bus_id(driver, device_), uuid = driver.uuid(device_)] {
      return Nvml(bus, uuid);
    });
  }
  ~CudaDevice() override { cuda_.cuDevicePrimaryCtxRelease(device_); }

  std::int64_t free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    cuda_.check(cuda_.cuMemGetInfo(&free, &total), "asking for the free memory");
    return static_cast<std::int64_t>(free);
  }

  DevicePointer allocate(std::int64_t bytes) override {
    CUdeviceptr memory = 0;
    cuda_.check(cuda_.cuMemAlloc(&memory, std::max<std::int64_t>(bytes, 1)),
                fmt::format("allocating {} bytes", bytes));
    return memory;
  }

  void release(DevicePointer memory) noexcept override { cuda_.cuMemFree(memory); }

  void* allocate_mapped(std::int64_t bytes) override {
    void* memory = nullptr;
    cuda_.check(cuda_.cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP), "allocating pinned memory");
    std::fill_n(static_cast<char*>(memory), bytes, 0);
    return memory;
  }

  std::optional<std::string> share(DevicePointer memory) override {
    CUipcMemHandle handle{};
    if (!cuda_.cuIpcGetMemHandle.exists() || cuda_.cuIpcGetMemHandle(&handle, memory) != CUDA_SUCCESS)
      return std::nullopt;
    return std::string(std::data(handle.reserved), sizeof handle.reserved);
  }

  void set(DevicePointer to, unsigned char byte, std::int64_t bytes) override {
    stream().set(to, byte, bytes);
  }

  void launch(const KernelLaunch& launch, std::span<void*> arguments) override {
    launch.kind == LaunchKind::Function ? functions_->launch(launch, arguments)
                                        : stream().launch(launch, arguments);
  }
  std::uint64_t texture(const Texture& texture, DevicePointer memory) override {
    return textures_.over(texture, memory);
  }
  void copy(DevicePointer to, DevicePointer from, std::int64_t bytes) override {
    stream().copy(to, from, bytes);
  }
  EncodedTensorMap encode(const TensorMap& map, DevicePointer memory) override {
    return stream().encode(map, memory);
  }

  void upload(DevicePointer to, const void* from, std::int64_t bytes) override {
    if (bytes != 0) cuda_.check(cuda_.cuMemcpyHtoDAsync(to, from, bytes, stream_), "copying to the GPU");
    synchronize();
  }

  void download(void* to, DevicePointer from, std::int64_t bytes) override {
    if (bytes != 0) cuda_.check(cuda_.cuMemcpyDtoHAsync(to, from, bytes, stream_), "copying from the GPU");
    synchronize();
  }

  std::unique_ptr<Module> load(const Image& image) override {
    return std::make_unique<CudaModule>(cuda_, image);
  }

  double occupancy(const KernelLaunch& launch) override {
    const auto threads = static_cast<int>(launch.block[0] * launch.block[1] * launch.block[2]);
    int blocks = 0;
    set_carveout(cuda_, launch);
    cuda_.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, static_cast<CUfunction>(launch.function),
                                                      threads, launch.shared_bytes);
    const int resident_threads = blocks * ((threads + 31) / 32 * 32);
    return static_cast<double>(resident_threads) / threads_per_sm_;
  }

  void record_event(std::size_t event) override {
    if (event >= events_.size()) events_.resize(event + 1);
    if (events_[event] == nullptr)
      cuda_.check(cuda_.cuEventCreate(&events_[event], CU_EVENT_DEFAULT), "making an event");
    cuda_.check(cuda_.cuEventRecord(events_[event], stream_), "recording an event");
  }

  double elapsed_us(std::size_t from_event, std::size_t to_event) override {
    float ms = 0;
    cuda_.check(cuda_.cuEventElapsedTime(&ms, events_.at(from_event), events_.at(to_event)),
                "reading a time");
    return ms * 1e3;
  }

  // A kernel blocks the stream until the host writes this batch's number into mapped memory.
  void queue_gated(Module& worker_kernels, const std::function<void()>& queue_work) override {
    if (launches_block_) return queue_work();
    if (queued_batch_ == nullptr) queued_batch_ = static_cast<unsigned*>(allocate_mapped(sizeof(unsigned)));
    unsigned batch = ++gated_batches_;
    std::int64_t timeout_cycles = timing_thresholds.gate_timeout_cycles;
    std::array<void*, 3> arguments{&queued_batch_, &batch, &timeout_cycles};
    launch({worker_kernels.function("wait_for_host", 0), "wait_for_host", {1, 1, 1}, {32, 1, 1}}, arguments);
    // The gate also opens if `queue_work` throws.
    const auto open_gate = [batch](unsigned* queued_batch) { std::atomic_ref(*queued_batch).store(batch); };
    const std::unique_ptr<unsigned, decltype(open_gate)> open_on_return(queued_batch_, open_gate);
    queue_work();
  }

  std::int64_t max_gated_commands() const override { return timing_thresholds.max_queued_commands; }

  // In a graph, each kernel starts as soon as the one before it has ended.
  std::optional<double> own_time_us(const std::function<void()>& queue_kernel) override {
    if (launches_block_ || !cuda_.cuStreamBeginCapture.exists()) return std::nullopt;
    constexpr int launches = timing_thresholds.calibration_graph_launches;
    CUgraph graph = nullptr;
    CUgraphExec ready = nullptr;
    cuda_.check(cuda_.cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL),
                "capturing a graph");
    for (int i = 0; i < launches; ++i) queue_kernel();
    cuda_.check(cuda_.cuStreamEndCapture(stream_, &graph), "capturing a graph");
    const CUresult instantiated = cuda_.cuGraphInstantiateWithFlags(&ready, graph, 0);
    cuda_.cuGraphDestroy(graph);
    cuda_.check(instantiated, "instantiating a graph");

    // The first launch uploads the graph. Each launch also keeps the GPU busy while the next one is queued.
    constexpr std::size_t replays = 4;
    for (std::size_t i = 0; i <= replays; ++i) {
      cuda_.check(cuda_.cuGraphLaunch(ready, stream_), "launching a graph");
      record_event(i);
    }
    synchronize();
    cuda_.cuGraphExecDestroy(ready);
    double least_us = elapsed_us(0, 1);
    for (std::size_t i = 1; i < replays; ++i) least_us = std::min(least_us, elapsed_us(i, i + 1));
    return least_us / launches;
  }

  std::int64_t calibration_copy_bytes() override {
    return std::min(timing_thresholds.calibration_copy_bytes, free_bytes() / 4) / 256 * 256;
  }

  void synchronize() override { cuda_.check(cuda_.cuStreamSynchronize(stream_), "waiting for the GPU"); }

  DeviceConditions conditions() override { return nvml_.get().conditions(); }
  GpuState state() override { return nvml_.get().state(); }
  double energy_j() override { return nvml_.get().energy_j(); }

  Counters counters(const std::function<void()>& queue_setup, const std::function<void()>& queue_job,
                    bool is_one_kernel) override {
    CUcontext context = nullptr;
    cuda_.check(cuda_.cuCtxGetCurrent(&context), "asking for the context");
    if (!profiler_) profiler_.emplace(context, device_);
    const auto to_its_end = [this](const std::function<void()>& queue) {
      return [this, &queue] {
        queue();
        synchronize();
      };
    };
    return profiler_->read(to_its_end(queue_setup), to_its_end(queue_job), is_one_kernel);
  }

 private:
  CudaStream stream() { return {cuda_, stream_, textures_}; }

  Driver cuda_;  ///< A copy whose failures are DeviceErrors.
  CUdevice device_ = 0;
  CUstream stream_ = nullptr;
  TextureObjects textures_{cuda_};
  std::optional<FunctionReplayer> functions_;
  std::optional<RangeProfiler> profiler_;
  int threads_per_sm_ = 0;
  bool launches_block_ = launches_block();
  std::vector<CUevent> events_;
  unsigned gated_batches_ = 0;
  unsigned* queued_batch_ = nullptr;  ///< The latest batch that is fully queued, in mapped memory.

  std::shared_future<Nvml> nvml_;  ///< NVML starts in the background, because that is slow.
};

class CudaPlatform final : public Platform {
 public:
  std::vector<DeviceInfo> devices() override {
    const Driver& cuda = driver();
    int count = 0;
    cuda.check(cuda.cuDeviceGetCount(&count), "counting GPUs");
    if (count == 0)
      throw Error(
          fmt::format("the NVIDIA driver {} sees no GPU. Check CUDA_VISIBLE_DEVICES", cuda.version()));
    std::vector<DeviceInfo> all;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      CUdevice device = 0;

      std::size_t memory_bytes = 0;
      cuda.check(cuda.cuDeviceGet(&device, ordinal), "finding a GPU");

      cuda.check(cuda.cuDeviceTotalMem(&memory_bytes, device), "asking for a GPU's memory");

      all.push_back({cuda.gpu(device), ordinal, cuda.uuid(device), cuda.version(),
                     static_cast<std::int64_t>(memory_bytes)});
      all.back().pci_bus_id = bus_id(cuda, device);
      all.back().cuda_version = cuda.cuda_version();
    }
    return all;
  }

  std::unique_ptr<Device> open(int ordinal) override {
    return std::make_unique<CudaDevice>(driver(), ordinal);
  }

 private:
  const Driver& driver() { return driver_ ? *driver_ : driver_.emplace(); }

  std::optional<Driver> driver_;
};

}  // namespace

std::unique_ptr<Platform> make_cuda_platform() { return std::make_unique<CudaPlatform>(); }

}  // namespace warptune
