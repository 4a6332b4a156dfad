#include "tuner/cupti/range_profiler.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "db/base/transformed.hpp"
#include "db/json/json_reader.hpp"
#include "tuner/cupti/cupti_types.hpp"

namespace warptune {
namespace {

/// Each counter's name, and its metric. Nsight Compute has the same names for the metrics.
constexpr auto all_counters = std::to_array<std::pair<const char*, const char*>>({
    {"memory_percent", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"compute_percent", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"tensor_percent", "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"dram_read_bytes", "dram__bytes_read.sum"},
    {"dram_written_bytes", "dram__bytes_write.sum"},
    {"l2_hit_percent", "lts__t_sector_hit_rate.pct"},
    {"loaded_bytes_per_sector", "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio"},
    {"stored_bytes_per_sector", "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio"},
    {"loaded_sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
    {"stored_sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
    {"global_loads", "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
    {"global_stores", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
    {"shared_loads", "smsp__inst_executed_op_shared_ld.sum"},
    {"shared_stores", "smsp__inst_executed_op_shared_st.sum"},
    {"shared_load_conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"},
    {"shared_store_conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"},
    {"occupancy_percent", "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {"instructions", "smsp__inst_executed.sum"},
    {"threads_per_instruction", "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {"stall_memory", "smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio"},
    {"stall_memory_queue", "smsp__average_warps_issue_stalled_lg_throttle_per_issue_active.ratio"},
    {"stall_shared", "smsp__average_warps_issue_stalled_short_scoreboard_per_issue_active.ratio"},
    {"stall_shared_queue", "smsp__average_warps_issue_stalled_mio_throttle_per_issue_active.ratio"},
    {"stall_barrier", "smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio"},
    {"stall_math", "smsp__average_warps_issue_stalled_math_pipe_throttle_per_issue_active.ratio"},
    {"stall_dependency", "smsp__average_warps_issue_stalled_wait_per_issue_active.ratio"},
});

}  // namespace

template <class Parameters, class Last>
int RangeProfiler::attempt(const char* function, Parameters& parameters, const Last& last_field) const {
  parameters.struct_bytes =
      reinterpret_cast<const char*>(&last_field + 1) - reinterpret_cast<const char*>(&parameters);
  try {
    return cupti_.value().call(function, &parameters);
  } catch (const Error& error) {
    throw CountersUnavailable(fmt::format("{}. They need that of CUDA 12.6 or later", error.what()));
  }
}

template <class Parameters, class Last>
void RangeProfiler::call(const char* function, Parameters& parameters, const Last& last_field) const {
  const int status = attempt(function, parameters, last_field);
  if (status == cupti::insufficient_privileges || status == cupti::virtual_device_insufficient_privileges) {
    throw CountersUnavailable(
        "this user may not read them. Run as root, give a container the capability SYS_ADMIN or PERFMON, or "
        "load the module nvidia with NVreg_RestrictProfilingToAdminUsers=0");
  }
  if (status != 0)
    throw CountersUnavailable(fmt::format("{} gave {}", function, cupti_.value().describe(status)));
}

RangeProfiler::RangeProfiler(void* context, int device) : context_(context) {
  try {
    cupti_.emplace();
  } catch (const Error& error) {
    throw CountersUnavailable(error.what());
  }
  cupti::Header start;
  call("cuptiProfilerInitialize", start, start.reserved);
  configure(device);
}

void RangeProfiler::configure(int device) {
  cupti::ChipName chip{{}, static_cast<std::size_t>(device)};
  call("cuptiDeviceGetChipName", chip, chip.name);
  cupti::Availability available{{}, context_};
  call("cuptiProfilerGetCounterAvailability", available, available.image);
  std::vector<std::uint8_t> availability(available.bytes);
  available.image = availability.data();
  call("cuptiProfilerGetCounterAvailability", available, available.image);

  const auto start_host = [&] {
    cupti::HostInitialize host{{}, 0, chip.name, availability.data()};
    call("cuptiProfilerHostInitialize", host, host.host);
    host_ = host.host;
  };
  const auto try_metrics = [&](std::span<const char*> metrics) {
    cupti::AddMetrics add{{}, host_, metrics.data(), metrics.size()};
    return attempt("cuptiProfilerHostConfigAddMetrics", add, add.count) == 0;
  };
  names_ = transformed(all_counters, [](const auto& counter) { return counter.first; });
  metrics_ = transformed(all_counters, [](const auto& counter) { return counter.second; });
  start_host();
  if (!try_metrics(metrics_)) {
    // This GPU lacks some metric, so each is tried by itself. Those that it has are then added together to a
    // new host object, because metrics that were added one by one take three times as many passes.
    names_.clear();
    metrics_.clear();
    start_host();
    for (auto [name, metric] : all_counters) {
      if (!try_metrics({&metric, 1})) continue;
      names_.push_back(name);
      metrics_.push_back(metric);
    }
    start_host();
    cupti::AddMetrics add{{}, host_, metrics_.data(), metrics_.size()};
    call("cuptiProfilerHostConfigAddMetrics", add, add.count);
  }
  cupti::ImageOf config{{}, host_};
  call("cuptiProfilerHostGetConfigImageSize", config, config.bytes);
  config_.resize(config.bytes);
  config.image = config_.data();
  call("cuptiProfilerHostGetConfigImage", config, config.image);
}

void RangeProfiler::clear_data() {
  cupti::ImageOf image{{}, session_, data_.size(), data_.data()};
  call("cuptiRangeProfilerCounterDataImageInitialize", image, image.image);
}

void RangeProfiler::begin_session(int range_mode) {
  end_session();
  cupti::Enable enable{{}, context_};
  call("cuptiRangeProfilerEnable", enable, enable.profiler);
  session_ = enable.profiler;
  cupti::DataSize size{{}, session_, metrics_.data(), metrics_.size()};
  call("cuptiRangeProfilerGetCounterDataSize", size, size.bytes);
  data_.resize(size.bytes);
  clear_data();
  cupti::SetConfig config{{},           session_,     config_.size(), config_.data(),
                          data_.size(), data_.data(), range_mode};
  call("cuptiRangeProfilerSetConfig", config, config.target_nesting_level);
}

void RangeProfiler::end_session() noexcept try {
  cupti::OfProfiler own{{}, std::exchange(session_, nullptr)};
  if (own.profiler != nullptr) attempt("cuptiRangeProfilerDisable", own, own.profiler);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it also ends with the process.
}

Counters RangeProfiler::read(const std::function<void()>& set_up, const std::function<void()>& run,
                             bool is_one_kernel) {
  const int range_mode = is_one_kernel ? cupti::auto_range : cupti::user_range;
  if (std::exchange(ready_for_, std::nullopt) == range_mode) {
    clear_data();
  } else {
    begin_session(range_mode);
  }
  cupti::OfProfiler own{{}, session_};
  for (cupti::Stop stop{{}, own.profiler}; stop.all_passes_done == 0;) {
    set_up();
    call("cuptiRangeProfilerStart", own, own.profiler);
    cupti::PushRange range{{}, own.profiler, "job"};
    if (!is_one_kernel) call("cuptiRangeProfilerPushRange", range, range.name);
    run();
    if (!is_one_kernel) call("cuptiRangeProfilerPopRange", own, own.profiler);
    call("cuptiRangeProfilerStop", stop, stop.all_passes_done);
  }
  cupti::Decode decode{{}, own.profiler};
  call("cuptiRangeProfilerDecodeData", decode, decode.dropped_ranges);
  ready_for_ = range_mode;
  return evaluate();
}

Counters RangeProfiler::evaluate() {
  std::vector<double> values(metrics_.size());
  cupti::Evaluate all{{}, host_,           data_.data(),    data_.size(),
                      0,  metrics_.data(), metrics_.size(), values.data()};
  call("cuptiProfilerHostEvaluateToGpuValues", all, all.values);
  Counters counters;
  for (std::size_t i = 0; i < values.size(); ++i) {
    // Rounding lets the figure be stored exactly.
    if (std::isfinite(values[i]) && values[i] >= 0)
      counters[names_[i]] = parse_number(fmt::format("{:.6g}", values[i])).value_or(0);
  }
  return counters;
}

}  // namespace warptune
