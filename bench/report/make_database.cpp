// Usage: report_bench_data FILE RESULTS STUDIES
//
// Writes a database of generated results for run.py. They vary as much as real ones do: there are ten
// parameters, times and intervals never repeat, and one result in twenty is a failure with its own message.

#include <algorithm>
#include <cstdio>
#include <random>
#include <string>

#include "db/store/store.hpp"

namespace warptune {
namespace {

Result invented_result(std::int64_t index, std::mt19937& random) {
  Result result{.at_s = static_cast<double>(index) / 150};
  double us = 100;
  for (std::int64_t parameter = 0, rest = index; parameter < 10; ++parameter, rest /= 4) {
    result.config.set("PARAMETER_" + std::to_string(parameter), std::int64_t{16} << (rest % 4));
    us *= 1 + static_cast<double>(rest % 4) / static_cast<double>(parameter + 3);
  }
  if (random() % 20 == 0) {
    result.status = Status::WrongOutput;
    result.message = "out[" + std::to_string(random()) + "] is 0, but the reference has 0.25";
    return result;
  }
  us *= std::uniform_real_distribution(1.0, 1.5)(random);
  const double noise = std::uniform_real_distribution(0.0, 0.02)(random);
  result.timing = {us, us * (1 - noise), us * (1 + noise), 20};
  result.resources = {static_cast<int>(16 + random() % 200), static_cast<int>(random() % 8 * 16),
                      static_cast<int>(random() % 48 * 1024)};
  result.occupancy = static_cast<double>(1 + random() % 64) / 64;
  result.memory_bytes = 1 << 28;
  return result;
}

RunRecord invented_run(std::int64_t study, std::int64_t results, std::mt19937& random) {
  RunRecord record{{.id = "run" + std::to_string(study),
                    .gpu = {"GPU " + std::to_string(study % 2), 90, 132},
                    .kernel = "kernel" + std::to_string(study / 20),
                    .problem = {{{"size", 1000 + study / 2}}},
                    .origin = Origin::Replayed,
                    .bytes = 1 << 28,
                    .copy_gbps = 3000,
                    .finished = true}};
  for (std::int64_t i = 0; i < results; ++i) record.results.push_back(invented_result(i, random));
  const Result& best =
      *std::min_element(record.results.begin(), record.results.end(), [](const Result& a, const Result& b) {
        return std::pair(a.status, a.timing.median_us) < std::pair(b.status, b.timing.median_us);
      });
  if (best.status == Status::Ok) record.finalists = {{best.config, best.timing}};
  return record;
}

}  // namespace
}  // namespace warptune

int main(int argc, char** argv) {
  using namespace warptune;
  if (argc != 4) {
    std::fputs("usage: report_bench_data FILE RESULTS STUDIES\n", stderr);
    return 2;
  }
  const std::int64_t results = std::stoll(argv[2]), studies = std::stoll(argv[3]);
  std::mt19937 random(1);
  std::vector<RunRecord> records;
  records.reserve(studies);
  for (std::int64_t study = 0; study < studies; ++study)
    records.push_back(invented_run(study, results / studies, random));
  Store(argv[1], Store::Access::Write).add_records(records, {});
}
