#pragma once

#include "db/spec/format/stored_spec.hpp"
#include "tests/store/samples.hpp"

namespace warptune::testing {

// A small user's kernel, and made-up winners of it.

inline constexpr const char* scale_source = R"(
extern "C" __global__ void scale(REAL* out, const REAL* in, long long count, float factor) {
  const long long first = (blockIdx.x * (long long)TILE + threadIdx.x) * VEC;
  for (long long i = first; i < first + VEC && i < count; ++i) out[i] = factor * in[i];
})";

inline constexpr const char* scale_rules = R"json({
  "name": "scale", "source": "scale.cu",
  "dimensions": {"rows": 1024, "cols": 1024}, "labels": {"type": ["f32", "f64"]},
  "parameters": {"TILE": [32, 64, 128, 256, 512, 1024], "VEC": [2, 1, 4]},
  "defines": {"REAL": "ctype(type)"},
  "constraints": ["cols % VEC == 0", "TILE != 512 or gpu_arch >= 90", "rows != 13"],
  "arguments": [
    {"name": "out", "role": "output", "type": "{type}", "count": "rows * cols", "alignment": "VEC * sizeof(type)"},
    {"name": "in", "role": "input", "type": "{type}", "count": "rows * cols", "alignment": "VEC * sizeof(type)"},
    {"name": "count", "type": "i64", "value": "rows * cols"},
    {"name": "factor", "type": "f32", "value": 2}],
  "launches": [{"kernel": "scale", "grid": "ceil_div(rows * cols, TILE * VEC)", "block": "TILE",
                "shared_bytes": "TILE * 100", "arguments": ["out", "in", "count", "factor"]}],
  "bytes": "2 * rows * cols * sizeof(type)"
})json";

inline StoredSpec stored_spec(const char* rules, const std::string& source) {
  Spec spec = from_stored({"", "", rules, ""});
  spec.files[spec.source] = source;
  return to_stored(spec);
}

inline const StoredSpec& scale_spec() {
  static const StoredSpec spec = stored_spec(scale_rules, scale_source);
  return spec;
}

/// A run of `scale` whose winner is the first result.
inline RunRecord tuned(const std::string& size, std::vector<Result> results, const Gpu& gpu = big_gpu()) {
  RunRecord record = sample_record(gpu.name + size, 1000, std::move(results));
  record.run.gpu = gpu;
  record.run.fingerprint = scale_spec().fingerprint;
  record.run.problem = parse_problem(size, record.run.problem);
  return record;
}

/// The same as another tuner's file gives it.
inline RunRecord imported(const std::string& size, std::vector<Result> results, const std::string& gpu) {
  RunRecord record = sample_record(gpu + size, 0, std::move(results));
  record.run = {.id = gpu + size,
                .gpu = {gpu},
                .kernel = "foreign",
                .problem = parse_problem(size),
                .origin = Origin::Imported,
                .cache = CacheMode::Warm,
                .finished = true};
  return record;
}

}  // namespace warptune::testing
