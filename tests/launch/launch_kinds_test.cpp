// Tests how structs, textures and launch attributes reach the driver, lookup's answers and exported headers.
#include "tests/launch/launching_fixture.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

constexpr const char* blend_source = R"(
struct Settings { char mode; float* out; float gain; };
extern "C" __global__ void blend(Settings settings, cudaTextureObject_t image, float2 shift) {})";

constexpr const char* blend_rules = R"json({
  "name": "blend", "source": "blend.cu", "dimensions": {"n": 64}, "parameters": {"CLUSTER": [1, 2]},
  "arguments": [
    {"name": "settings", "fields": [{"name": "gain", "type": "f32", "value": 0.5},
      {"name": "out", "role": "output", "type": "f32", "count": "n"}, {"name": "mode", "type": "i8", "value": 3}]},
    {"name": "pixels", "role": "input", "type": "f32", "count": "n"},
    {"name": "image", "role": "texture", "of": "pixels"},
    {"name": "shift", "type": "float2", "value": [1, 2]}],
  "launches": [{"kernel": "blend", "grid": 2, "block": 32, "cluster": "CLUSTER", "dependent": true, "carveout": 50}]
})json";

struct Settings {
  char mode;
  float* out;
  float gain;
};

class LaunchKinds : public Launching {
 protected:
  LaunchKinds() {
    const StoredSpec spec = stored_spec(blend_rules, blend_source);
    RunRecord record =
        tuned("64x64", {timed(parse_bindings("CLUSTER=2"), 10), timed(parse_bindings("CLUSTER=1"), 11)});
    record.run.kernel = "blend";
    record.run.fingerprint = spec.fingerprint;
    record.run.problem = parse_problem("n=64");
    add(file_, {record}, {spec});
    driver_.on_launch = [this](const MockDriver::Launch& launch) {
      const auto settings = argument_of<Settings>(launch, 0);
      calls_.push_back(fmt::format("{:d} {} {} {:x} {}", settings.mode, static_cast<void*>(settings.out),
                                   settings.gain, argument_of<std::uint64_t>(launch, 1),
                                   argument_of<std::array<float, 2>>(launch, 2)[1]));
    };
  }
};

TEST_F(LaunchKinds, AStructIsPassedByItsMembersOrWholeAndATextureByItsArrayOrItsHandle) {
  Launcher blend = launcher("blend");
  blend.launch({64}, {{"settings.out", out_}, {"settings.gain", 2.0F}, {"pixels", in_}});
  blend.launch({64}, {{"settings", Settings{7, out_, 4}},
                      {"image", std::uint64_t{0x77}},
                      {"shift", std::array{5.0F, 6.0F}}});
  blend.launch({64}, {{"settings.out", out_}, {"pixels", in_}});
  EXPECT_THAT(calls_, ElementsAre("3 0x1000 2 2001 2", "7 0x1000 4 77 6", "3 0x1000 0.5 2001 2"));
  EXPECT_THAT(driver_.launch_attributes, HasSubstr("carveout 50;cluster 2;dependent;"));
  EXPECT_THAT([&] { blend.launch({64}, {{"settings.out", out_}}); },
              ThrowsMessage<Failure>(HasSubstr("'pixels'")));
}

TEST_F(LaunchKinds, OnlyAClientThatAsksForAnyLaunchGetsACluster) {
  const Database database(file_.c_str());
  const Request request("blend", "64");
  EXPECT_THAT(std::string(database.lookup(request).json()), HasSubstr(R"("config":{"CLUSTER":1})"));
  EXPECT_THAT(std::string(database.lookup_any_launch(request).json()), HasSubstr(R"("cluster":[2,1,1])"));
}

TEST_F(LaunchKinds, AHeaderWithAClusterCompilesOnlyForAClientThatKnowsOfIt) {
  ASSERT_EQ(run_warptune({"export", "--db", file_, "--kernel", "blend", "-o", dir_ / "tuned.h"}).status, 0);
  const std::string client = dir_.write(
      "client.c", "#include \"tuned.h\"\nint main(void) { return warptune_tuned_blend_launch(0).carveout; }");
  EXPECT_THAT(run_program({"cc", client, "-o", dir_ / "client"}).err, HasSubstr("not enough to launch"));
  const Exit built = run_program({"cc", client, "-DWARPTUNE_TUNED_ANY_LAUNCH", "-o", dir_ / "client"});
  ASSERT_EQ(built.status, 0) << built.err;
  EXPECT_EQ(run_program({dir_ / "client"}).status, 50);
}

}  // namespace
}  // namespace warptune::testing
