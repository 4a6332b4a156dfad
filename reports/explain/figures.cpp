#include "reports/explain/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "db/base/units.hpp"
#include "db/spec/job.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

void add_launch(const Study& study, Figures& figures) try {
  if (lacks_rule(*study.spec)) return;
  const Job job =
      make_job(*study.spec, make_scope(*study.spec, study.run.gpu, study.run.problem, figures.config));
  const auto weight = [](const Step& step) { return step.kind == LaunchKind::Kernel ? step.repeat : 0; };
  const auto step = std::ranges::max_element(job.timed, {}, weight);
  if (step == job.timed.end() || weight(*step) == 0) return;
  figures.block_threads = step->block[0] * step->block[1] * step->block[2];
  if (!step->attributes.fit_grid) figures.blocks = step->grid[0] * step->grid[1] * step->grid[2];
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the other figures stand without these.
}

std::string changes_of(const Study& study, std::size_t row) {
  if (!study.spec) return study.candidates.describe(row);
  const Config usual = default_config(*study.spec);
  Config changed;
  for (const CandidateTable::Column& column : study.candidates.columns()) {
    const std::uint32_t code = column.active_code(row);
    if (code != 0 && !usual.includes({{column.name, column.value(code)}}))
      changed.set(column.name, column.value(code));
  }
  return to_text(changed);
}

}  // namespace

Figures figures_of(const Study& study, std::size_t row, std::string name) {
  const CandidateTable::Row& stored = study.candidates[row];
  Figures figures{std::move(name),    changes_of(study, row), study.candidates.config(row),
                  study.time_us(row), stored.resources,       stored.occupancy};
  if (study.spec) add_launch(study, figures);
  for (const Run& run : study.runs) {
    const auto profile = std::ranges::find(run.profiles, figures.config, &Profile::config);
    if (profile != run.profiles.end()) figures.counters = profile->counters;
  }
  return figures;
}

std::optional<double> traffic_ratio(const Figures& figures, const Run& run) {
  const std::optional<double> read = figures.counter("dram_read_bytes"),
                              written = figures.counter("dram_written_bytes");
  return read && written && run.bytes > 0 ? std::optional((*read + *written) / run.bytes) : std::nullopt;
}

std::optional<Stall> leading_stall(const Figures& figures) {
  constexpr auto stalls = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"stall_memory", "global memory"},
       {"stall_memory_queue", "the queue to global memory"},
       {"stall_shared", "shared memory or special functions"},
       {"stall_shared_queue", "the queue to shared memory"},
       {"stall_barrier", "barriers"},
       {"stall_math", "busy arithmetic units"},
       {"stall_dependency", "earlier instructions"}});
  Stall leading;
  double sum = 0;
  for (const auto& [counter, what] : stalls) {
    const double warps = figures.counter(counter).value_or(0);
    sum += warps;
    if (warps > leading.share) leading = {what, warps};
  }
  return sum > 0 ? std::optional(Stall{leading.what, leading.share / sum}) : std::nullopt;
}

std::vector<std::vector<std::string>> figures_table(std::span<const Figures> all, const Study& study) {
  std::vector<std::vector<std::string>> rows;
  const auto add_row = [&](const char* heading, const char* format,
                           const std::function<std::optional<double>(const Figures&)>& of) {
    if (std::ranges::none_of(all, [&](const Figures& each) { return of(each).has_value(); })) return;
    std::vector<std::string>& row = rows.emplace_back(1, heading);
    for (const Figures& each : all)
      row.push_back(of(each) ? fmt::format(fmt::runtime(format), *of(each)) : "-");
  };
  const auto add_counter = [&](const char* heading, const char* format, const char* name) {
    add_row(heading, format,
            [&](const Figures& each) { return each.counter(name) > 0 ? each.counter(name) : std::nullopt; });
  };
  const auto positive = [](auto number) { return number > 0 ? std::optional<double>(number) : std::nullopt; };
  rows.emplace_back(1, "time");
  for (const Figures& each : all) rows.back().push_back(format_time(each.time_us));
  const double ceiling_us = study.ceiling().value_or(Ceiling{}).time_us;
  add_row("of the ceiling", "{:.0f}%",
          [&](const Figures& each) { return positive(100 * ceiling_us / each.time_us); });
  add_row("registers", "{:.0f}", [&](const Figures& each) { return positive(each.resources.registers); });
  add_row("spilled bytes", "{:.0f}",
          [&](const Figures& each) { return positive(each.resources.spill_bytes); });
  add_row("blocks", "{:.0f}", [&](const Figures& each) { return positive(each.blocks); });
  add_row("possible occupancy", "{:.0f}%",
          [&](const Figures& each) { return positive(100 * each.occupancy); });
  add_counter("achieved occupancy", "{:.0f}%", "occupancy_percent");
  add_counter("DRAM throughput", "{:.0f}%", "memory_percent");
  add_counter("SM throughput", "{:.0f}%", "compute_percent");
  // Kernels that use no tensor cores still show up to 2% here, so less than 3% is left out.
  add_row("tensor core use", "{:.0f}%", [](const Figures& each) {
    return each.counter("tensor_percent") >= 3 ? each.counter("tensor_percent") : std::nullopt;
  });
  add_row("DRAM bytes over those needed", "{:.2f}",
          [&](const Figures& each) { return traffic_ratio(each, study.run); });
  add_counter("L2 hits", "{:.0f}%", "l2_hit_percent");
  add_counter("bytes used per loaded sector", "{:.1f}", "loaded_bytes_per_sector");
  add_counter("bytes used per stored sector", "{:.1f}", "stored_bytes_per_sector");
  add_row("bank conflicts per load", "{:.1f}",
          [](const Figures& each) { return each.ratio("shared_load_conflicts", "shared_loads"); });
  add_row("bank conflicts per store", "{:.1f}",
          [](const Figures& each) { return each.ratio("shared_store_conflicts", "shared_stores"); });
  add_counter("warp instructions", "{:.3g}", "instructions");
  add_counter("threads per instruction", "{:.1f}", "threads_per_instruction");
  return rows;
}

}  // namespace warptune::reports
