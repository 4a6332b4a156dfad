// warptune-report-samples FOLDER

#include <cstdio>

#include "tests/reports/samples/sample_runs.hpp"

namespace warptune::testing {
namespace {

RunRecord resized(RunRecord record, std::int64_t rows) {
  record.run.problem.dimensions[0].second = rows;
  record.run.bytes = 8000.0 * static_cast<double>(rows);
  return record;
}

std::vector<RunRecord> runs_for_every_view() {
  RunRecord alpha = blur_run("alpha1");
  for (const int block : {64, 128, 256}) {
    fail(result_of(alpha, blur_config("tiled", 8, 0, block)), Status::WrongOutput,
         "out[" + std::to_string(block) + "] is NaN");
  }
  fail(result_of(alpha, blur_config("tiled", 8, 0, 512)), Status::CompileFailed,
       "blur.cu(3): error: too much shared data");
  for (std::size_t i = 0; i < alpha.finalists.size(); ++i) alpha.finalists[i].energy_j = i == 2 ? 0.04 : 0.05;

  RunRecord beta = blur_run("beta2", "Beta", 0.5);
  result_of(beta, blur_config("tiled", 16, 1, 256)).timing = sample_timing(40);
  beta.run.caveats.throttled = true;
  hold_finals(beta);

  RunRecord gamma = blur_run("gamma3", "Gamma", 2);
  std::erase_if(gamma.results,
                [](const Result& one) { return one.config == blur_config("tiled", 16, 1, 256); });

  RunRecord emulated = blur_run("emulated4", "CPU", 900);
  emulated.run.origin = Origin::Emulated;
  return {
      alpha, beta, gamma, emulated, resized(blur_run("large5", "Alpha", 14), 16000), wide_run("wide6", 3000)};
}

void write_samples(const std::filesystem::path& folder) {
  store_runs(folder / "full.db", runs_for_every_view());
  store_runs(folder / "earlier.db", {blur_run("a1", "Alpha", 0.8), blur_run("b1", "Beta", 0.6),
                                     blur_run("c1", "Gamma", 2), blur_run("d1", "Delta")});
  store_runs(folder / "empty.db", {});

  RunRecord single = wide_run("single", 1);
  single.run.problem = {};
  single.run.bytes = 0;
  store_runs(folder / "single.db", {single});

  RunRecord counted = run_with_errors();
  counted.run.flops = 16e6;
  counted.run.peak_tflops = 1;
  counted.run.profiles = {{counted.finalists[0].config, {{"instructions", 900}, {"l2_hit_percent", 42}}}};
  store_runs(folder / "counted.db", {counted});

  RunRecord failures = blur_run("failures");
  for (Result& result : failures.results) fail(result, Status::TimedOut, "still running after 2 s");
  hold_finals(failures);
  store_runs(folder / "failures.db", {failures});

  RunRecord ranged = blur_run("ranged");
  const Problem& high = ranged.run.problem = parse_problem("rows=4096,cols=4096");
  ranged.run.portfolio = {parse_size_range("1..4096x1..4096", high),
                          {{"rows <= 64", {{"TILE", "<8>"}}}, {"True", {{"TILE", 32}}}},
                          {{parse_problem("1x4096", high), false, 0},
                           {high, false, 1, 0.01},
                           {parse_problem("300x17", high), true, 1, 0.07}}};
  store_runs(folder / "range.db", {ranged});

  const std::string markup = R"(</script><!--<script>"'><img src=x onerror=alert(1)>{{title}}&amp;)";
  RunRecord other_gpu = run_named(markup);
  other_gpu.run.id += "2";
  other_gpu.run.gpu.name += "2";
  store_runs(folder / "markup.db", {run_named(markup), other_gpu});
}

}  // namespace
}  // namespace warptune::testing

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: warptune-report-samples FOLDER\n", stderr);
    return 2;
  }
  warptune::testing::write_samples(argv[1]);
}
