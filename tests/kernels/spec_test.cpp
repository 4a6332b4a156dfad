#include <gtest/gtest.h>

#include <algorithm>

#include "db/spec/format/builtin.hpp"
#include "db/spec/job.hpp"
#include "db/spec/load/load.hpp"
#include "tests/kernels/families.hpp"

namespace warptune::testing {
namespace {

/// Returns why the configuration cannot be launched, or "" if it can.
std::string obstacle(const Spec& spec, const Problem& problem, const Config& config) {
  const Gpu gpu = typical_gpu(75);
  const Bindings scope = make_scope(spec, gpu, problem, config);
  if (const auto rule = broken_rule(spec, scope)) return *rule;
  return broken_limit(make_job(spec, scope), gpu).value_or("");
}

TEST(BuiltinKernels, HaveATestCaseForEveryVariant) {
  const std::vector<VariantCase> cases = variant_cases();
  ASSERT_FALSE(builtin_names().empty());
  for (const std::string& name : builtin_names()) {
    const Parameter variants = load_spec(name).parameters.front();
    ASSERT_EQ(variants.name, "VARIANT");
    for (const Value& variant : variants.values) {
      EXPECT_TRUE(std::any_of(
          cases.begin(), cases.end(),
          [&](const VariantCase& each) { return each.kernel == name && each.variant == to_text(variant); }))
          << name << " " << to_text(variant);
    }
  }
}

TEST(BuiltinKernels, CanRunTheirTextbookVariantsAtEveryListedSize) {
  for (const std::string& name : builtin_names()) {
    const Spec spec = load_spec(name);
    EXPECT_GE(spec.variants.size(), 2) << name;
    for (const SizeRange& size : spec.sizes) {
      if (!size.is_one_size()) continue;
      const Problem& problem = size.high;
      for (const Variant& variant : spec.variants) {
        // A texture cannot hold doubles.
        if (variant.name == "texture object" && to_text(problem).ends_with("type=f64")) continue;
        EXPECT_EQ(obstacle(spec, problem, variant.config), "")
            << name << " " << to_text(problem) << " " << variant.name;
      }
    }
  }
}

TEST(BuiltinKernels, CanRunTheirDefaultAtExtremeSizes) {
  for (const std::string name : {"copy", "transpose", "diffusion"}) {
    const Spec spec = load_spec(name);
    for (const std::string size :
         {"1x1", "2x16", "33x31", "3000000x2", "2x3000000", "70000x70000", "3000000000x1", "1x3000000000"}) {
      EXPECT_EQ(obstacle(spec, parse_problem(size, spec), default_config(spec)), "") << name << " " << size;
    }
  }
}

/// Returns why a matrix of bytes cannot be transposed with these parameter values, or "" if it can.
std::string obstacle_for_bytes(const std::string& sides, const std::string& values) {
  const Spec spec = load_spec("transpose");
  Config config = default_config(spec);
  for (const auto& [name, value] : parse_bindings(values)) config.set(name, value);
  return obstacle(spec, parse_problem(sides + ",type=u8", spec), config);
}

TEST(BuiltinKernels, KeepShortPackedTilesFromLargeOutputsWithUnalignedRows) {
  const std::string packed = "VARIANT=packed,VEC=8,TILE_COLS=128";
  EXPECT_EQ(obstacle_for_bytes("25376x11096", packed + ",TILE_ROWS=128"), "");
  EXPECT_EQ(obstacle_for_bytes("1040x1096", packed + ",TILE_ROWS=128"), "");
  EXPECT_NE(obstacle_for_bytes("25360x11096", packed + ",TILE_ROWS=128").find("splits_sectors"),
            std::string::npos);
  EXPECT_EQ(obstacle_for_bytes("25360x11096", packed + ",TILE_ROWS=256,ORDER=columns"), "");
}

TEST(BuiltinKernels, KeepSkinnyBlocksFromBytesWhosePlanesShareBanks) {
  const std::string skinny = "VARIANT=skinny,THREADS=512,ITEMS=4";
  for (const char* sides : {"294837x192", "300032x192", "125958x160", "125958x64"})
    EXPECT_EQ(obstacle_for_bytes(sides, skinny), "") << sides;
  for (const char* sides : {"125958x192", "294837x128"})
    EXPECT_NE(obstacle_for_bytes(sides, skinny).find("rows * cols % 128"), std::string::npos) << sides;
}

TEST(BuiltinKernels, KeepWideBlocksFromBytesWithManyRows) {
  const std::string wide = "VARIANT=wide,THREADS=512,BLOCK_ROWS=16";
  EXPECT_EQ(obstacle_for_bytes("384x337013", wide), "");
  EXPECT_NE(obstacle_for_bytes("385x337013", wide).find("rows <= 384"), std::string::npos);
}

TEST(BuiltinKernels, ExcludeARecordThatCannotFitInSharedMemory) {
  const Spec spec = load_spec("record_load");
  EXPECT_EQ(obstacle(spec, parse_problem("5x16000", spec), default_config(spec)), "");
  EXPECT_NE(obstacle(spec, parse_problem("5x17000", spec), default_config(spec)).find("gpu_shared_bytes"),
            std::string::npos);
}

TEST(BuiltinKernels, PadRecordsToTheirAlignment) {
  const Spec spec = load_spec("record_load");
  for (const auto& [alignment, floats] : {std::pair{4, 745}, {16, 748}, {32, 752}, {64, 752}, {128, 768}}) {
    Config config = default_config(spec);
    config.set("ALIGN", std::int64_t{alignment});
    const Job job = make_job(spec, make_scope(spec, typical_gpu(90), parse_problem("10x745", spec), config));
    EXPECT_EQ(job.buffers.back().count, 10 * floats) << alignment;
  }
}

}  // namespace
}  // namespace warptune::testing
