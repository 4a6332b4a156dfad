#pragma once

#include <string_view>

#include "db/model/records.hpp"

namespace warptune {

// The fields of warptune's JSON export are listed here once, for both its writer and its reader. Each
// function calls `visit(name, member)` in the file's order. The names and their order are public, so add new
// fields only at the end. An optional field that has no value is not written.

inline constexpr std::string_view native_format_name = "warptune";
inline constexpr int native_format_version = 2;

/// Returns whether an export must hold the run's spec. Without it, nothing could check or launch the winner.
inline bool needs_spec(const Run& run) {
  return !run.fingerprint.empty() && (run.origin == Origin::Measured || run.origin == Origin::Emulated);
}

void visit_run_fields(auto& run, auto&& visit) {
  visit("id", run.id);
  visit("gpu", run.gpu.name);
  visit("kernel", run.kernel);
  visit("problem", run.problem);
  visit("fingerprint", run.fingerprint);
  visit("arch", run.gpu.arch);
  visit("sm_count", run.gpu.sm_count);
  visit("shared_bytes", run.gpu.shared_bytes);
  visit("l2_bytes", run.gpu.l2_bytes);
  visit("origin", run.origin);
  visit("driver", run.driver);
  visit("compiler", run.compiler);
  visit("cache", run.cache);
  visit("objective", run.objective);
  visit("strategy", run.strategy);
  visit("seed", run.seed);
  visit("started_ms", run.started_ms);
  visit("bytes", run.bytes);
  visit("traffic", run.traffic);
  visit("ceiling", run.ceiling);
  visit("copy_gbps", run.copy_gbps);
  visit("finished", run.finished);
  visit("elapsed_s", run.elapsed_s);
  visit("budget_s", run.budget_s);
  visit("caveats", run.caveats);
  visit("dropped", run.dropped);
  visit("checks", run.checks);
  visit("flops", run.flops);
  visit("baselines", run.baselines);
  visit("sampled", run.sampled);
  visit("portfolio", run.portfolio);
  visit("peak_tflops", run.peak_tflops);
  visit("profiles", run.profiles);
}

void visit_timing_fields(auto& timing, auto&& visit) {
  visit("time_us", timing.median_us);
  visit("low_us", timing.low_us);
  visit("high_us", timing.high_us);
  visit("samples", timing.samples);
}

void visit_finalist_fields(auto& finalist, auto&& visit) {
  visit("config", finalist.config);
  visit_timing_fields(finalist.timing, visit);
  visit("energy_j", finalist.energy_j);
  visit("tie", finalist.tie);
  visit("is_default", finalist.is_default);
  visit("kernel_time_us", finalist.kernel_time_us);
  visit("max_error", finalist.max_error);
  visit("checked_sizes", finalist.checked_sizes);
}

/// Visits the columns that follow the configuration in a result's row.
void visit_result_fields(auto& result, auto&& visit) {
  visit("status", result.status);
  visit_timing_fields(result.timing, visit);
  visit("registers", result.resources.registers);
  visit("spill_bytes", result.resources.spill_bytes);
  visit("shared_bytes", result.resources.shared_bytes);
  visit("occupancy", result.occupancy);
  visit("memory_bytes", result.memory_bytes);
  visit("compile_ms", result.compile_ms);
  visit("measure_ms", result.measure_ms);
  visit("at_s", result.at_s);
  visit("message", result.message);
  visit("inconclusive", result.inconclusive);
  visit("max_error", result.max_error);
}

}  // namespace warptune
