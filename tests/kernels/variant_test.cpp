#include <gtest/gtest.h>

#include "db/spec/load/load.hpp"
#include "tests/kernels/emulated_problem.hpp"
#include "tests/kernels/families.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/compile/signature.hpp"

namespace warptune::testing {
namespace {

/// Returns awkward sizes with the labels of the case's own size.
std::vector<std::string> awkward_sizes(const VariantCase& each) {
  std::vector<std::string> sizes{"1x1", "2x16", "33x31", "16x16", "67x1"};
  if (each.kernel == "gather") sizes = {"1", "32", "1023"};
  if (each.kernel == "diffusion")
    sizes = {"1x1x19", "2x16x19", "33x31x19", "3x3x5", "33x31x1", "40x4x9", "9x1x9"};
  if (const auto comma = each.size.find(','); comma != std::string::npos) {
    for (std::string& size : sizes) size += each.size.substr(comma);
  }
  return sizes;
}

/// Bulk copies exist only as PTX. Asynchronous copies have a plain fallback, which the CPU device runs.
std::vector<VariantCase> emulated_cases() {
  std::vector<VariantCase> cases = variant_cases();
  std::erase_if(cases, [](const VariantCase& each) { return each.first_arch >= 90; });
  return cases;
}

class EmulatedVariant : public ::testing::TestWithParam<VariantCase> {};

TEST_P(EmulatedVariant, MatchesTheReference) {
  const VariantCase& each = GetParam();
  const Spec spec = load_spec(each.kernel);
  // With one multiprocessor, persistent grids loop and strips are tall even at these sizes.
  Gpu gpu = typical_gpu(each.first_arch);
  gpu.sm_count = 1;
  gpu.shared_bytes = typical_gpu(75).shared_bytes;

  const std::vector<Config> configs = sample_configs(spec, gpu, each, 1);

  std::vector<std::string> sizes = awkward_sizes(each);
  sizes.push_back(each.size);
  for (const std::string& size : sizes) {
    EmulatedProblem problem(spec, gpu, size);
    for (const Config& config : configs) {
      SCOPED_TRACE(size + " " + to_text(config));
      if (problem.is_legal(config)) {
        EXPECT_EQ(problem.fault_of(config), "");
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, EmulatedVariant, ::testing::ValuesIn(emulated_cases()),
                         ::testing::PrintToStringParamName());

TEST(KernelVariants, CompileForTheirOldestAndTheNewestArchitecture) {
  CompilePool pool(1);
  const int newest = std::min(120, pool.info().archs.back());
  for (const VariantCase& each : variant_cases()) {
    const Spec spec = load_spec(each.kernel);
    for (const int arch : {each.first_arch, newest}) {
      const Gpu gpu = typical_gpu(arch);
      for (const Config& config : sample_configs(spec, gpu, each, 1)) {
        SCOPED_TRACE(::testing::Message() << each << " sm_" << arch << " " << to_text(config));
        const Bindings scope = make_scope(spec, gpu, parse_problem(each.size, spec), config);
        const Job job = make_job(spec, scope);
        const Compiled compiled = pool.compile(make_program(spec, scope, job, arch)).get();
        EXPECT_EQ(compiled.image ? signature_mismatch(job, *compiled.image).value_or("")
                                 : "failed: " + compiled.log,
                  "");
      }
    }
  }
}

TEST(KernelVariants, AreNoticedWhenWrong) {
  Spec spec = load_spec("transpose");
  for (auto& [path, text] : spec.files) {
    const std::string barrier = "__syncthreads();";
    if (path.ends_with("tiled.cuh")) text.erase(text.find(barrier), barrier.size());
  }
  EXPECT_NE(EmulatedProblem(spec, typical_gpu(75), "33x31").fault_of(default_config(spec)), "");
}

}  // namespace
}  // namespace warptune::testing
