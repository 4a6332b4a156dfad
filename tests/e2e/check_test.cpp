// What `check` finds wrong with a spec's arguments and data.

#include "tests/e2e/fixture/command_fixture.hpp"

namespace warptune::testing {
namespace {

class Check : public CommandFixture {
 protected:
  /// Writes a spec of three candidates, whose arguments `out` and `in` are changed by merge patches.
  std::string spec_with(const Json& out, const Json& in, const Json& patch = Json::object()) const {
    folder.write(
        "k.cu",
        "template <int P> __global__ void k(float* out, const int* in) { out[threadIdx.x] = in[0]; }");
    Json json = R"({"source": "k.cu", "dimensions": {"n": 4}, "parameters": {"Q": [1, 2, 3]},
      "arguments": [{"name": "out", "role": "output", "type": "f32", "count": "n"},
                    {"name": "in", "role": "input", "type": "i32", "count": "n"}],
      "launches": [{"kernel": "k<{Q}>", "grid": 1, "block": "n"}]})"_json;
    json["arguments"][0].merge_patch(out);
    json["arguments"][1].merge_patch(in);
    json.merge_patch(patch);
    return folder.write("k.json", json.dump());
  }
  Exit check(const std::string& file) const {
    return run({"check", file, "--arch", "sm_90", "--jobs", "1", "--json"});
  }

  const Json same = Json::object();
};

TEST_F(Check, AWrongTypeFailsEveryCandidate) {
  const Exit exit = check(spec_with({{"type", "f16"}}, same));
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.out, HasSubstr("argument 1 of k is 'float*', but the spec passes 'out', an array of f16"));
}

TEST_F(Check, ADoubtfulTypeIsOneWarningForAllCandidates) {
  const std::string doubt = "argument 2 of k is 'int const*', but the spec passes 'in', an array of i64";
  const Exit exit = check(spec_with(same, {{"type", "i64"}}));
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.err, "warning: " + doubt + "\n");
  EXPECT_EQ(Json::parse(exit.out)["warnings"], Json::array({doubt}));
}

TEST_F(Check, ReadsDataFilesAtEverySize) {
  folder.write("four.bin", std::string(16, '\0'));
  folder.write("three.bin", std::string(12, '\0'));
  const Json filled = R"({"fill": {"file": "four.bin"}})"_json;
  EXPECT_EQ(check(spec_with({{"expected", "four.bin"}}, filled)).status, 0);
  EXPECT_TRUE(refused(check(spec_with({{"expected", "three.bin"}}, filled)), 2, {"three.bin", "12 bytes"}));
  EXPECT_TRUE(
      refused(check(spec_with(same, filled, R"({"sizes": ["4", "8"]})"_json)), 2, {"n=8", "four.bin"}));
}

TEST_F(Check, RefusesTheFillsThatTuneRefuses) {
  for (const char* patch : {R"({"fill": {"random": [5, "n"]}})", R"({"fill": {"index": "i << 30"}})",
                            R"({"fill": "permutation", "type": "i8", "count": "n * 100"})"}) {
    const std::string file = spec_with(same, Json::parse(patch));
    EXPECT_TRUE(refused(check(file), 2, {"the fill of 'in'"})) << patch;
  }
}

}  // namespace
}  // namespace warptune::testing
