#include "reports/explain/causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

constexpr int warp_threads = 32, sector_bytes = 32;

int max_warps_per_sm(int arch) { return arch == 75 ? 32 : (arch > 80 && arch < 90) || arch >= 110 ? 48 : 64; }

double warps_per_block(const Figures& figures) {
  return std::ceil(static_cast<double>(figures.block_threads) / warp_threads);
}

/// Returns zero if it is unknown.
double blocks_per_sm(const Figures& figures, const Gpu& gpu) {
  return figures.block_threads > 0
             ? std::round(figures.occupancy * max_warps_per_sm(gpu.arch) / warps_per_block(figures))
             : 0;
}

std::optional<Cause> small_grid(const Figures& figures, const Run& run) {
  const auto blocks = static_cast<double>(figures.blocks);
  if (blocks == 0 || blocks > 0.8 * run.gpu.sm_count) return std::nullopt;
  return Cause{
      "small_grid", run.gpu.sm_count / blocks,
      fmt::format("launches only {} for {} SMs, so {} of the GPU is idle", counted(figures.blocks, "block"),
                  run.gpu.sm_count, percent(1 - blocks / run.gpu.sm_count))};
}

std::optional<Cause> idle_threads(const Figures& figures, const Run& /*run*/) {
  const double threads = figures.counter("threads_per_instruction").value_or(0);
  if (threads == 0 || threads > 12) return std::nullopt;
  return Cause{"idle_threads", warp_threads / threads,
               fmt::format("runs each instruction on only {:.2g} of a warp's 32 threads", threads)};
}

std::optional<Cause> spills(const Figures& figures, const Run& /*run*/) {
  const Resources& used = figures.resources;
  if (used.spill_bytes == 0) return std::nullopt;
  return Cause{"spills", static_cast<double>(used.spill_bytes),
               fmt::format("spills {} bytes per thread from its {} registers to local memory",
                           used.spill_bytes, used.registers)};
}

/// The sectors that are wasted must be a real part of all that the job touches.
template <bool Stores>
std::optional<Cause> uncoalesced(const Figures& figures, const Run& /*run*/) {
  const double used =
      figures.counter(Stores ? "stored_bytes_per_sector" : "loaded_bytes_per_sector").value_or(0);
  const double sectors = figures.counter(Stores ? "stored_sectors" : "loaded_sectors").value_or(0);
  const double all =
      figures.counter("stored_sectors").value_or(0) + figures.counter("loaded_sectors").value_or(0);
  if (used == 0 || used > sector_bytes / 2.0 || sectors * (1 - used / sector_bytes) <= 0.25 * all)
    return std::nullopt;
  return Cause{Stores ? "uncoalesced_writes" : "uncoalesced_reads", sector_bytes / used,
               fmt::format("has uncoalesced {}, which use {:.2g} of each sector's 32 bytes",
                           Stores ? "writes" : "reads", used)};
}

/// A conflict costs about as much as an instruction, so a few among many instructions do not count.
std::optional<Cause> bank_conflicts(const Figures& figures, const Run& /*run*/) {
  const bool stores = figures.counter("shared_store_conflicts") > figures.counter("shared_load_conflicts");
  const char* conflicts = stores ? "shared_store_conflicts" : "shared_load_conflicts";
  const double each = figures.ratio(conflicts, stores ? "shared_stores" : "shared_loads").value_or(0);
  if (each < 0.9 || figures.ratio(conflicts, "instructions").value_or(0) < 0.2) return std::nullopt;
  return Cause{
      "bank_conflicts", each,
      fmt::format("has {:.2g} bank conflicts per {} shared memory", each, stores ? "store to" : "load from")};
}

std::optional<Cause> extra_traffic(const Figures& figures, const Run& run) {
  const double ratio = traffic_ratio(figures, run).value_or(0);
  if (ratio < 1.25) return std::nullopt;
  return Cause{"extra_traffic", ratio, fmt::format("moves {:.2f} times the bytes that it must", ratio)};
}

std::optional<Cause> low_occupancy(const Figures& figures, const Run& run) {
  const double resident = blocks_per_sm(figures, run.gpu);
  if (resident == 0 || figures.occupancy > 0.3) return std::nullopt;
  // An SM has 65,536 registers, which threads get in eights. Since sm_80, it keeps 1 KiB per block for
  // itself.
  const double block_registers =
      std::ceil(figures.resources.registers / 8.0) * 8 * warp_threads * warps_per_block(figures);
  const double reserved_bytes = run.gpu.arch >= 80 ? 1024 : 0;
  const std::string limit =
      (resident + 1) * (figures.resources.shared_bytes + reserved_bytes) >
              static_cast<double>(run.gpu.shared_bytes) + reserved_bytes
          ? fmt::format("its {} bytes of shared memory per block", figures.resources.shared_bytes)
      : (resident + 1) * block_registers > 65536
          ? fmt::format("its {} registers per thread", figures.resources.registers)
          : fmt::format("its blocks of {} threads", figures.block_threads);
  return Cause{"low_occupancy", 1 / figures.occupancy,
               fmt::format("is limited to an occupancy of {} by {}", percent(figures.occupancy), limit)};
}

std::optional<Cause> last_wave(const Figures& figures, const Run& run) {
  const double room = blocks_per_sm(figures, run.gpu) * run.gpu.sm_count;
  const double waves = room > 0 ? static_cast<double>(figures.blocks) / room : 0;
  const double idle = waves > 1 ? 1 - waves / std::ceil(waves) : 0;
  if (idle < 0.15) return std::nullopt;
  return Cause{"last_wave", idle,
               fmt::format("needs {:.2f} waves of blocks, so the last wave leaves {} of all places idle",
                           waves, percent(idle))};
}

}  // namespace

std::vector<Cause> causes_of(const Figures& figures, const Run& run) {
  std::vector<Cause> causes;
  for (const auto rule : {small_grid, idle_threads, spills, uncoalesced<true>, uncoalesced<false>,
                          bank_conflicts, extra_traffic, low_occupancy, last_wave}) {
    if (std::optional<Cause> cause = rule(figures, run)) causes.push_back(std::move(*cause));
  }
  return causes;
}

}  // namespace warptune::reports
