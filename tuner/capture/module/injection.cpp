// The driver calls InitializeInjection when the watched program starts CUDA. Nothing here may throw into that
// program or end it, so every failure goes into the record.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>

#include "db/base/locations.hpp"
#include "tuner/capture/module/launch_recorder.hpp"
#include "tuner/cupti/cupti_library.hpp"
#include "tuner/process/wire.hpp"

namespace warptune {
namespace {

namespace fs = std::filesystem;

cupti::LaunchParameters parameters_of(unsigned function, const void* raw) {
  cupti::LaunchParameters launch;
  if (function == cupti::LaunchEx || function == cupti::LaunchExPerThread) {
    const auto& extended = *static_cast<const cupti::LaunchExParameters*>(raw);
    const auto& config = *static_cast<const CUlaunchConfig*>(extended.config);
    launch = {extended.function,
              {config.gridDimX, config.gridDimY, config.gridDimZ},
              {config.blockDimX, config.blockDimY, config.blockDimZ},
              config.sharedMemBytes,
              config.hStream,
              extended.arguments,
              extended.extra};
  } else {
    const auto& given = *static_cast<const cupti::LaunchParameters*>(raw);
    const bool has_extra = function == cupti::Launch || function == cupti::LaunchPerThread;
    launch = {given.function,
              given.grid,
              given.block,
              given.shared_bytes,
              given.stream,
              given.arguments,
              has_extra ? given.extra : nullptr};
  }
  const bool is_per_thread = function == cupti::LaunchPerThread || function == cupti::CooperativePerThread ||
                             function == cupti::LaunchExPerThread;
  if (is_per_thread && launch.stream == nullptr) launch.stream = CU_STREAM_PER_THREAD;
  return launch;
}

/// Watches the launches of this process. Any thread may call it.
class Watcher {
 public:
  /// It is never destroyed, because CUPTI may call it until the process has ended.
  static Watcher& instance() {
    static auto* const watcher = new Watcher;
    return *watcher;
  }

  void start() {
    attempt("", [&] {
      request_ = decode<CaptureRequest>(read_bytes(folder_ / capture_request_file), "warptune capture");
      const CuptiLibrary& cupti = cupti_.emplace();
      const auto check = [&](int status) {
        if (status != 0)
          throw Error("CUPTI gave " + cupti.describe(status) + "; is another profiler running?");
      };
      void* subscriber = nullptr;
      check(cupti.call("cuptiSubscribe", &subscriber, &Watcher::on_call, this));
      for (const unsigned function :
           {cupti::Launch, cupti::LaunchPerThread, cupti::Cooperative, cupti::CooperativePerThread,
            cupti::LaunchEx, cupti::LaunchExPerThread}) {
        check(cupti.call("cuptiEnableCallback", 1U, subscriber, cupti::driver_domain, function));
      }
      check(cupti.call("cuptiActivityRegisterCallbacks", &Watcher::give_buffer, &Watcher::take_buffer));
      check(cupti.call("cuptiActivityEnable", cupti::kernel_activity));
      std::atexit([] { instance().end(); });
    });
  }

 private:
  static constexpr std::size_t buffer_words = std::size_t{1} << 17;

  static void give_buffer(std::uint64_t** buffer, std::size_t* bytes, std::size_t* max_records) {
    *buffer = new std::uint64_t[buffer_words];
    *bytes = buffer_words * sizeof **buffer;
    *max_records = 0;
  }

  static void take_buffer(void* /*context*/, unsigned /*stream*/, std::uint64_t* buffer,
                          std::size_t /*bytes*/, std::size_t used_bytes) {
    Watcher& watcher = instance();
    const std::lock_guard lock(watcher.times_mutex_);
    const cupti::KernelActivity* kernel = nullptr;
    while (watcher.cupti_.value().call("cuptiActivityGetNextRecord", buffer, used_bytes, &kernel) == 0) {
      if (kernel->kind != cupti::kernel_activity || kernel->name == nullptr ||
          kernel->end_ns < kernel->start_ns)
        continue;
      KernelTime& time = watcher.times_[kernel->name];
      ++time.launches;
      time.total_us += static_cast<double>(kernel->end_ns - kernel->start_ns) / 1e3;
    }
    delete[] buffer;
  }

  static void on_call(Watcher* watcher, int /*domain*/, unsigned function, const cupti::CallbackData* call) {
    thread_local std::optional<LaunchRecorder> recorder;
    if (call->kernel == nullptr || (call->is_exit != 0 && !recorder)) return;
    const std::lock_guard lock(watcher->mutex_);
    const auto [entry, is_new] = watcher->names_.try_emplace(call->kernel);
    if (is_new) entry->second = parse_kernel_name(call->kernel);
    const KernelName& name = entry->second;
    if (std::ranges::count(watcher->request_.kernels, name.plain) == 0) return;
    if (call->is_exit == 0)
      return watcher->before_launch(name, parameters_of(function, call->parameters), recorder);
    if (*call->result == 0) watcher->after_launch(name, *recorder, function);
    recorder.reset();
  }

  /// A kernel's first launch is recorded, and then any with at least twice as many threads, because a first
  /// launch is often a small warm-up.
  void before_launch(const KernelName& name, const cupti::LaunchParameters& launch,
                     std::optional<LaunchRecorder>& recorder) {
    double threads = 1;
    for (std::size_t axis = 0; axis < 3; ++axis)
      threads *= static_cast<double>(launch.grid[axis]) * launch.block[axis];
    if (threads < 2 * tried_threads_[name.plain]) return;
    attempt(name.plain, [&] {
      if (!LaunchRecorder::runs_now(launch.stream)) throw Error("it was launched into a CUDA graph");
      tried_threads_[name.plain] = threads;
      std::int64_t used = 0;
      for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
        std::error_code removed_meanwhile;
        if (const auto bytes = file.file_size(removed_meanwhile); !removed_meanwhile)
          used += static_cast<std::int64_t>(bytes);
      }
      recorder.emplace(launch, request_.symbols, folder_ / fmt::format("{}-{}", getpid(), ++recordings_),
                       request_.max_bytes - used);
    });
  }

  void after_launch(const KernelName& name, LaunchRecorder& recorder, unsigned function) {
    attempt(name.plain, [&] {
      SeenLaunch seen = recorder.finish();
      seen.template_arguments = name.template_arguments;
      seen.is_cooperative = function == cupti::Cooperative || function == cupti::CooperativePerThread;
      for (const std::string& file : std::exchange(record_.launches[name.plain], std::move(seen)).files())
        fs::remove(file);
      record_.problems.erase(name.plain);
      save();
    });
  }

  void end() {
    constexpr unsigned also_unfinished = 1;
    if (getpid() != process_) return;  // This is a copy that fork has made.
    cupti_.value().call("cuptiActivityFlushAll", also_unfinished);
    const std::scoped_lock lock(mutex_, times_mutex_);
    for (const auto& [mangled, time] : times_) {
      KernelTime& sum = record_.times[parse_kernel_name(mangled).whole];
      sum = {sum.launches + time.launches, sum.total_us + time.total_us};
    }
    save();
  }

  void attempt(const std::string& kernel, const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (std::exchange(record_.problems[kernel], error.what()) != error.what()) save();
    }
  }

  void save() const noexcept {
    try {
      write_bytes(folder_ / fmt::format("{}{}", process_, capture_record_extension), encode(record_));
    } catch (const std::exception& error) {
      std::fprintf(stderr, "warptune: %s\n", error.what());
    }
  }

  const fs::path folder_ = environment_variable(capture_folder_variable).value_or("");
  const pid_t process_ = getpid();
  std::optional<CuptiLibrary> cupti_;
  CaptureRequest request_;
  std::mutex mutex_;
  CaptureRecord record_;
  std::map<std::string, KernelName> names_;  ///< By mangled name.
  std::map<std::string, double> tried_threads_;
  int recordings_ = 0;
  std::mutex times_mutex_;                   ///< CUPTI's own thread must not wait while a launch is recorded.
  std::map<std::string, KernelTime> times_;  ///< By mangled name.
};

}  // namespace
}  // namespace warptune

extern "C" [[gnu::visibility("default")]] int
InitializeInjection() {  // NOLINT(readability-identifier-naming)
  warptune::Watcher::instance().start();
  return 1;
}
