#include "tests/cpu_device/cpu_device.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <random>

#include "db/base/precondition.hpp"
#include "tests/cpu_device/host_compile.hpp"
#include "tests/cpu_device/host_library.hpp"
#include "tests/cpu_device/scheduler.hpp"
#include "tuner/driver/shared_library.hpp"

namespace warptune::testing {

namespace {

using Kind = DeviceError::Kind;

void* host_address(DevicePointer pointer) { return std::bit_cast<void*>(pointer); }

void check_limits(const Extent& grid, const Extent& block, std::int64_t shared_bytes) {
  constexpr Extent max_grid{2147483647, 65535, 65535}, max_block{1024, 1024, 64};
  bool legal = shared_bytes >= 0 && shared_bytes <= warptune_cpu::max_shared_bytes;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    legal = legal && grid[axis] >= 1 && grid[axis] <= max_grid[axis];
    legal = legal && block[axis] >= 1 && block[axis] <= max_block[axis];
  }
  if (legal && block[0] * block[1] * block[2] <= 1024) return;
  throw DeviceError(
      Kind::Refused,
      fmt::format("a grid of {}x{}x{} blocks of {}x{}x{} threads with {} bytes of shared memory is "
                  "outside the device's limits",
                  grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes));
}

std::size_t position_in(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw DeviceError(Kind::Refused, fmt::format("the module has no '{}'", name));
  return found - names.begin();
}

class CpuDevice final : public Device {
 public:
  CpuDevice(const CpuSettings& settings, std::optional<std::int64_t> launches)
      : settings_(settings), launches_left_(launches), random_(settings.seed) {}

  std::int64_t free_bytes() override { return settings_.memory_bytes - used_bytes_; }

  DevicePointer allocate(std::int64_t bytes) override {
    throw_if_faulted();
    void* memory = nullptr;
    if (bytes > free_bytes() || posix_memalign(&memory, 256, std::max<std::int64_t>(bytes, 1)) != 0) {
      throw DeviceError(Kind::OutOfMemory, fmt::format("out of memory for {} bytes", bytes));
    }
    // A GPU's new memory is not zeroed either.
    std::memset(memory, 0xcd, bytes);
    const auto pointer = std::bit_cast<DevicePointer>(memory);
    allocations_.emplace(pointer, Allocation{{memory, std::free}, bytes});
    used_bytes_ += bytes;
    return pointer;
  }

  void release(DevicePointer memory) noexcept override {
    if (const auto node = allocations_.extract(memory)) used_bytes_ -= node.mapped().bytes;
  }

  void* allocate_mapped(std::int64_t bytes) override {
    return std::memset(host_address(allocate(bytes)), 0, bytes);
  }

  void set(DevicePointer to, unsigned char byte, std::int64_t bytes) override {
    transfer(bytes);
    if (bytes > 0) std::memset(host_address(to), byte, bytes);
  }
  void copy(DevicePointer to, DevicePointer from, std::int64_t bytes) override {
    upload(to, host_address(from), bytes);
  }
  void download(void* to, DevicePointer from, std::int64_t bytes) override {
    copy(std::bit_cast<DevicePointer>(to), from, bytes);
  }
  void upload(DevicePointer to, const void* from, std::int64_t bytes) override {
    transfer(bytes);
    if (bytes > 0) std::memcpy(host_address(to), from, bytes);
  }

  std::unique_ptr<Module> load(const Image& image) override;
  void launch(const KernelLaunch& launch, std::span<void*> arguments) override;
  double occupancy(const KernelLaunch& /*launch*/) override { return 0; }

  std::uint64_t texture(const Texture& texture, DevicePointer memory) override {
    if (texture.type == ElementType::F16)
      throw DeviceError(Kind::Refused, "the CPU device has no textures of f16");
    const warptune_cpu::TextureObject object{static_cast<const char*>(host_address(memory)),
                                             static_cast<int>(texture.type),
                                             static_cast<int>(size_of(texture.type)),
                                             static_cast<int>(texture.channels),
                                             texture.width,
                                             std::max<std::int64_t>(texture.height, 1),
                                             texture.pitch,
                                             static_cast<int>(texture.address),
                                             texture.filter == TextureFilter::Linear,
                                             texture.normalized_coordinates,
                                             texture.normalized_values};
    return std::bit_cast<std::uint64_t>(&textures_.try_emplace({memory, texture}, object).first->second);
  }

  EncodedTensorMap encode(const TensorMap& /*map*/, DevicePointer /*memory*/) override {
    throw DeviceError(Kind::Refused, "the CPU device has no tensor maps");
  }

  void record_event(std::size_t event) override {
    throw_if_faulted();
    if (event >= event_times_us_.size()) event_times_us_.resize(event + 1);
    event_times_us_[event] = now_us_;
  }
  double elapsed_us(std::size_t from_event, std::size_t to_event) override {
    return settings_.stuck_timer_us.value_or(event_times_us_.at(to_event) - event_times_us_.at(from_event) +
                                             settings_.overhead_us);
  }
  void synchronize() override { throw_if_faulted(); }

  // Work runs as it is queued, and the virtual clock does not see the host's delays, so no gate is needed.
  void queue_gated(Module& /*worker_kernels*/, const std::function<void()>& queue_work) override {
    queue_work();
  }
  // One run per batch gives the tuner a heartbeat before each of these slow runs.
  std::int64_t max_gated_commands() const override { return 0; }
  std::optional<double> own_time_us(const std::function<void()>& queue_kernel) override {
    const double start_us = now_us_;
    queue_kernel();
    return now_us_ - start_us;
  }

  std::int64_t calibration_copy_bytes() override { return 0; }

  DeviceConditions conditions() override { return settings_.conditions; }

  double energy_j() override {
    if (settings_.watts == 0) throw Error("the CPU device has no energy counter");
    return energy_j_;
  }

  void run(CpuLaunch launch) {
    throw_if_faulted();
    if (launches_left_ && --*launches_left_ < 0) throw Error("the CPU device fell off the bus");
    launch.order = settings_.order;
    try {
      const LaunchWork work = scheduler_.run(launch);
      spend(1 + static_cast<double>(work.threads + work.waits) / 1e3,
            settings_.sleep_factor * static_cast<double>(work.longest_sleep_ns) / 1e3);
    } catch (const DeviceError& error) {
      if (error.kind() == Kind::Fault) fault_ = error.what();
      throw;
    }
  }

  [[noreturn]] void fail(const std::string& message) {
    fault_ = message;
    throw DeviceError(Kind::Fault, message);
  }

 private:
  struct Allocation {
    std::unique_ptr<void, void (*)(void*)> memory;
    std::int64_t bytes;
  };

  void throw_if_faulted() const {
    if (!fault_.empty()) throw DeviceError(Kind::Fault, fault_);
  }

  void transfer(std::int64_t bytes) {
    constexpr double bytes_per_us = 1e5;
    throw_if_faulted();
    spend(1 + static_cast<double>(bytes) / bytes_per_us, 0);
  }

  void spend(double working_us, double sleeping_us) {
    const double error = std::uniform_real_distribution(-settings_.noise, settings_.noise)(random_);
    now_us_ += (working_us + sleeping_us) * (1 + error);
    energy_j_ += settings_.watts * (working_us + sleeping_us / 10) / 1e6;
  }

  CpuSettings settings_;
  std::optional<std::int64_t> launches_left_;
  std::mt19937_64 random_;
  Scheduler scheduler_;
  std::map<DevicePointer, Allocation> allocations_;
  std::map<std::pair<DevicePointer, Texture>, warptune_cpu::TextureObject> textures_;
  std::int64_t used_bytes_ = 0;
  std::vector<double> event_times_us_;
  double now_us_ = 0, energy_j_ = 0;
  std::string fault_;
};

class CpuModule final : public Module {
 public:
  /// What a handle from `function` points at.
  struct Function {
    const HostLibrary* library;
    const warptune_cpu::Kernel* entry;
  };

  explicit CpuModule(const Program& program)
      : kernels_(program.kernels), symbols_(program.symbols), library_(compile_for_host(program)) {
    for (std::size_t i = 0; i < kernels_.size(); ++i)
      functions_.push_back({&library_, &library_.exports().kernels[i]});
  }

  void* function(const std::string& kernel, std::int64_t /*shared_bytes*/) override {
    return &functions_[position_in(kernels_, kernel)];
  }

  void fit(KernelLaunch& launch) override {
    if (launch.attributes.fit_grid) launch.grid[0] = std::min<std::int64_t>(launch.grid[0], 2);
  }

  std::pair<DevicePointer, std::int64_t> symbol(const std::string& name) override {
    const warptune_cpu::Symbol& found = library_.exports().symbols[position_in(symbols_, name)];
    return {std::bit_cast<DevicePointer>(found.address), found.bytes};
  }

 private:
  std::vector<std::string> kernels_, symbols_;
  HostLibrary library_;
  std::vector<Function> functions_;
};

/// Host functions run as they are, so they can only work on the arrays by themselves, without a kernel.
class CpuLibrary final : public Module {
 public:
  explicit CpuLibrary(const Image& image) : library_(image) {}

  void* function(const std::string& kernel, std::int64_t /*shared_bytes*/) override {
    if (HostFunction* found = library_.host_function(kernel)) return found;
    throw DeviceError(Kind::Refused, "the CPU device cannot run kernels beside host functions");
  }
  std::pair<DevicePointer, std::int64_t> symbol(const std::string& /*name*/) override {
    throw DeviceError(Kind::Refused, "the CPU device has no symbols beside host functions");
  }

 private:
  SharedLibrary library_;
};

std::unique_ptr<Module> CpuDevice::load(const Image& image) {
  throw_if_faulted();
  if (image.is_library) return std::make_unique<CpuLibrary>(image);
  precondition(image.source.has_value(), "the image comes with its source");
  return std::make_unique<CpuModule>(*image.source);
}

void CpuDevice::launch(const KernelLaunch& launch, std::span<void*> arguments) {
  if (launch.kind == LaunchKind::Function) {
    constexpr double time_of_any_call_us = 100;
    if (const char* failure = static_cast<HostFunction*>(launch.function)->call(arguments.data(), nullptr))
      throw DeviceError(Kind::Refused, fmt::format("{} failed: {}", launch.kernel, failure));
    return spend(time_of_any_call_us, 0);
  }
  check_limits(launch.grid, launch.block, launch.shared_bytes);
  const auto [library, entry] = *static_cast<const CpuModule::Function*>(launch.function);
  if (arguments.size() != entry->argument_count) {
    throw DeviceError(Kind::Refused, fmt::format("'{}' takes {} arguments, and got {}", launch.kernel,
                                                 entry->argument_count, arguments.size()));
  }
  const std::span<unsigned char> shared(library->exports().state->dynamic_shared);
  const auto unused = shared.subspan(launch.shared_bytes);
  const auto guard = unused.first(std::min<std::size_t>(256, unused.size()));
  constexpr unsigned char guard_byte = 0xfe;
  std::ranges::fill(guard, guard_byte);
  run({library->exports().state, *entry, arguments.data(), launch.grid, launch.block,
       library->static_shared(), shared.first(launch.shared_bytes)});
  if (std::ranges::count(guard, guard_byte) != std::ssize(guard))
    fail("the kernel wrote past its dynamic shared memory");
}

class CpuPlatform final : public Platform {
 public:
  explicit CpuPlatform(std::optional<CpuSettings> settings) : settings_(std::move(settings)) {}

  std::vector<DeviceInfo> devices() override {
    if (!settings_) settings_ = CpuSettings::from_environment();
    if (settings_->devices.empty()) throw Error("there is no CPU device; name one in WARPTUNE_CPU_DEVICES");
    const std::string uuid = settings_->uuid.empty() ? fmt::format("cpu-{}", getppid()) : settings_->uuid;
    std::vector<DeviceInfo> found;
    for (int index = 0; index < std::ssize(settings_->devices); ++index) {
      if (index == settings_->unlisted) continue;
      const CpuSettings::Model& model = settings_->devices[index];
      found.push_back({.gpu = {model.name, model.arch, 2, warptune_cpu::max_shared_bytes, 0},
                       .ordinal = static_cast<int>(found.size()),
                       .uuid = fmt::format("{}-{}", uuid, index),
                       .driver = settings_->driver,
                       .memory_bytes = settings_->memory_bytes,
                       .origin = Origin::Emulated,
                       // Kernels run on the host, so a busy host slows them down in full.
                       .minimum_timeout_s = 3,
                       .loads_source = true});
    }
    return found;
  }

  std::unique_ptr<Device> open(int ordinal) override {
    if (ordinal < 0 || ordinal >= std::ssize(devices()))
      throw Error(fmt::format("there is no device {}", ordinal));
    const int index = settings_->unlisted >= 0 && ordinal >= settings_->unlisted ? ordinal + 1 : ordinal;
    return std::make_unique<CpuDevice>(*settings_, settings_->devices[index].launches);
  }

 private:
  std::optional<CpuSettings> settings_;
};

}  // namespace

std::unique_ptr<Platform> make_cpu_platform(CpuSettings settings) {
  return std::make_unique<CpuPlatform>(std::move(settings));
}

std::unique_ptr<Platform> make_cpu_platform() { return std::make_unique<CpuPlatform>(std::nullopt); }

}  // namespace warptune::testing
