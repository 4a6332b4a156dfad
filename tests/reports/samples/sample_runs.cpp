#include "tests/reports/samples/sample_runs.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "db/model/timing_thresholds.hpp"
#include "db/store/store.hpp"

namespace warptune::testing {
namespace {

constexpr const char* blur_fingerprint = "a-a-a-a-a-a-a";
constexpr const char* blur_rules = R"({
  "name": "blur",
  "description": "An invented kernel",
  "source": "blur.cu",
  "dimensions": {"rows": 1000, "cols": 1000},
  "labels": {"type": ["f32", "f16"]},
  "parameters": {
    "VARIANT": ["direct", "tiled"],
    "TILE": {"values": [8, 16, 32], "default": 16},
    "PAD": {"values": [0, 1], "when": "staged", "description": "Unused elements after each row"},
    "BLOCK": {"values": [64, 128, 256, 512], "default": 128, "macro": false}
  },
  "derived": {"staged": "VARIANT == 'tiled'"},
  "variants": {
    "direct": {"VARIANT": "direct"},
    "plain tile": {"VARIANT": "tiled"},
    "padded tile": {"VARIANT": "tiled", "PAD": 1}
  },
  "arguments": [{"name": "out", "role": "output", "type": "f32", "count": "rows * cols"}],
  "launches": [{"kernel": "blur", "grid": "rows", "block": "BLOCK", "arguments": ["out"]}]
})";

Run sample_run(const std::string& id, const std::string& kernel, const std::string& gpu) {
  return {.id = id,
          .gpu = {gpu, 90, 100},
          .kernel = kernel,
          .problem = {{{"rows", 1000}, {"cols", 1000}}, {{"type", "f32"}}},
          .driver = "580.1",
          .compiler = "13.0",
          .strategy = "exhaustive",
          .started_ms = 1'800'000'000'000 + std::int64_t{60'000} * id.back(),
          .bytes = 8e6,
          .copy_gbps = 100,
          .finished = true};
}

void add_result(RunRecord& record, Config config, double us, int registers) {
  record.run.elapsed_s += 0.5;
  record.results.push_back({.config = std::move(config),
                            .timing = sample_timing(us),
                            .resources = {registers, registers > 40 ? 16 : 0, 4096},
                            .occupancy = registers > 40 ? 0.5 : 1,
                            .memory_bytes = 8'000'000,
                            .at_s = record.run.elapsed_s});
}

}  // namespace

Timing sample_timing(double us) { return {us, us * 0.999, us * 1.001, 50}; }

Config blur_config(const std::string& variant, std::int64_t tile, std::int64_t pad, std::int64_t block) {
  return {{"VARIANT", variant}, {"TILE", tile}, {"PAD", pad}, {"BLOCK", block}};
}

RunRecord blur_run(const std::string& id, const std::string& gpu, double scale) {
  RunRecord record{sample_run(id, "blur", gpu)};
  record.run.fingerprint = blur_fingerprint;
  const std::map<int, double> tiles{{8, 1.3}, {16, 1.1}, {32, 1}},
      blocks{{64, 1.2}, {128, 1.05}, {256, 1}, {512, 1.002}};
  for (const auto& [variant, pad, factor] :
       {std::tuple("direct", 0, 1.2), {"tiled", 0, 1.57}, {"tiled", 1, 1.0}}) {
    for (const auto& [tile, tile_factor] : tiles) {
      for (const auto& [block, block_factor] : blocks) {
        add_result(record, blur_config(variant, tile, pad, block),
                   scale * 100 * factor * tile_factor * block_factor, tile + block / 32);
        if (pad == 1) record.results.back().memory_bytes = 8'240'000;
      }
    }
  }
  hold_finals(record);
  return record;
}

RunRecord run_with_errors() {
  RunRecord record = blur_run("a1");
  for (Result& result : record.results)
    result.max_error = result.config.includes({{"TILE", std::int64_t{32}}}) ? 1e-3 : 1e-6;
  return record;
}

RunRecord wide_run(const std::string& id, std::size_t count) {
  RunRecord record{sample_run(id, "wide", "Alpha")};
  std::mt19937 random(7);
  for (std::size_t i = 0; i < count; ++i) {
    Config config;
    auto rest = static_cast<std::int64_t>(i);
    for (const char* name : {"A", "B", "C", "D", "E"}) {
      config.set(name, rest % 4);
      rest /= 4;
    }
    config.set("F", rest);
    add_result(record, config,
               (50 + static_cast<double>(random() % 100'000) / 100) * static_cast<double>(1 + i % 4),
               static_cast<int>(16 + random() % 100));
    if (i % 17 == 16) fail(record.results.back(), Status::Crashed, "illegal address " + std::to_string(i));
  }
  hold_finals(record);
  return record;
}

RunRecord run_named(const std::string& text) {
  RunRecord record{sample_run(text, text, text)};
  record.run.driver = record.run.compiler = record.run.strategy = text;
  for (std::int64_t i = 0; i < 6; ++i) {
    add_result(record, {{text, i % 2 == 0 ? text : text + "2"}, {"N", i / 2}}, 10 + static_cast<double>(i),
               32);
  }
  fail(record.results.back(), Status::CompileFailed, text);
  hold_finals(record);
  return record;
}

Result& result_of(RunRecord& record, const Config& config) {
  const auto found = std::find_if(record.results.begin(), record.results.end(),
                                  [&](const Result& one) { return one.config == config; });
  return record.results.at(found - record.results.begin());
}

void fail(Result& result, Status status, const std::string& message) {
  result = {.config = result.config, .status = status, .message = message, .at_s = result.at_s};
}

void hold_finals(RunRecord& record) {
  std::multimap<double, const Result*> by_time;
  for (const Result& result : record.results) {
    if (result.timing.valid()) by_time.emplace(result.timing.median_us, &result);
  }
  record.finalists.clear();
  for (const auto& [us, result] : by_time) {
    const bool is_default = result->config == blur_config("direct", 16, 0, 128);
    const bool tie =
        !record.finalists.empty() && us < by_time.begin()->first * (1 + timing_thresholds.tie_margin);
    if (is_default || record.finalists.size() < 3)
      record.finalists.push_back({result->config, result->timing, 0, tie, is_default});
  }
}

std::filesystem::path store_runs(const std::filesystem::path& file, const std::vector<RunRecord>& records) {
  const std::vector<StoredSpec> specs{{"blur", blur_fingerprint, blur_rules, "[]"}};
  Store(file, Store::Access::Write).add_records(records, specs);
  return file;
}

}  // namespace warptune::testing
