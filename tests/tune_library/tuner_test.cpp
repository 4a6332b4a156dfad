// Tuning from C++ on the caller's arrays, and on data files that depend on the problem.
#include <fmt/core.h>

#include <numeric>
#include <warptune/tune.hpp>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/lookup/exported_symbols.hpp"

namespace warptune::testing {
namespace {

using ::testing::ThrowsMessage;

/// The candidate with the shorter delay is right only if every input is below 100.
constexpr const char* add_spec = R"json({
  "name": "add", "source": "add.cu",
  "source_text": "__global__ void add(float* out, const float* in, float amount) { __nanosleep(DELAY * 1000); const float value = in[threadIdx.x]; out[threadIdx.x] = DELAY == 1 && value >= 100 ? 0 : value + amount; }",
  "dimensions": {"n": 8}, "parameters": {"DELAY": [9, 1]},
  "arguments": [{"name": "out", "role": "output", "type": "f32", "count": "n"},
                {"name": "in", "role": "input", "type": "f32", "count": "n"},
                {"name": "amount", "type": "f32", "value": 1}],
  "launches": [{"kernel": "add", "grid": 1, "block": "n"}]
})json";

class TuneLibrary : public CommandFixture {
 protected:
  TuneLibrary() {
    setenv("WARPTUNE_WORKER", (build_dir() / "bin/warptune-cpu-worker").c_str(), 1);
    setenv("WARPTUNE_CACHE_DIR", (folder / "cache").c_str(), 1);
    tuner_.database = database;
    tuner_.settings.data.on_host = 1;
    tuner_.reference = [](const Copies& copies) {
      for (int i = 0; i < 32; ++i) copies.array<float>("out")[i] = copies.array<float>("in")[i] + 2.5F;
    };
  }

  Json tune_from(float first, std::int64_t count = 32) {
    std::iota(in_.begin(), in_.end(), first);
    const float* in = in_.data();
    return Json::parse(tuner_.tune({32}, {{"out", out_.data(), 32}, {"in", in, count}, {"amount", 2.5}}));
  }

  Tuner tuner_{add_spec};
  std::vector<float> out_ = std::vector<float>(32), in_ = out_;
};

TEST_F(TuneLibrary, VerifiesOnTheCallersArraysAndScalarsAndStoresTheWinner) {
  const Json result = tune_from(90);
  EXPECT_EQ(result["config"]["DELAY"], 9);
  EXPECT_EQ(result["candidates"][1]["status"], "wrong_output");
  EXPECT_EQ(out_, std::vector<float>(32));
  EXPECT_EQ(json_of({"best", "add", "--size", "32"})["config"], result["config"]);
  EXPECT_EQ(tune_from(0)["config"]["DELAY"], 1);
}

TEST_F(TuneLibrary, ProgressCancelsAndExceptionsReachTheCaller) {
  tuner_.progress = [](const warptune_progress&) { return false; };
  try {
    tune_from(0);
    ADD_FAILURE() << "the tuning was not cancelled";
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.status(), WARPTUNE_CANCELLED);
  }
  tuner_.progress = nullptr;
  EXPECT_THAT([&] { tune_from(0, 31); },
              ThrowsMessage<Failure>(HasSubstr("'in' has 31 elements, but needs 32")));
  tuner_.reference = [](const Copies&) { throw std::logic_error("from the reference"); };
  EXPECT_THAT([&] { tune_from(0); }, ThrowsMessage<std::logic_error>("from the reference"));
}

TEST_F(TuneLibrary, ExportsOnlyItsFunctionsAndChecksItsStruct) {
  EXPECT_EQ(exported_symbols("libwarptune_tune.so", "WARPTUNE_TUNE_1"),
            "signature_json spec_json tune tune_free tune_last_error verify");
  const warptune_request request = WARPTUNE_REQUEST(add_spec, nullptr);
  const warptune_tuning without_size{};
  EXPECT_EQ(warptune_tune(database.c_str(), &request, &without_size, nullptr), WARPTUNE_INVALID_ARGUMENT);
  EXPECT_THAT(warptune_tune_last_error(), HasSubstr("WARPTUNE_TUNING"));
}

TEST_F(TuneLibrary, ADataFileMayDependOnTheSizeAndALabel) {
  const auto save = [&](const std::string& name, std::size_t count, float value) {
    const std::vector<float> values(count, value);
    folder.write(name, std::string(reinterpret_cast<const char*>(values.data()), count * sizeof value));
  };
  save("small.8.bin", 8, 3);
  save("large.16.bin", 16, 300);
  Json spec = Json::parse(add_spec);
  spec["labels"] = {{"matrix", {"small", "large", "absent"}}};
  spec["arguments"][1]["fill"] = {{"file", "{matrix}.{n}.bin"}};
  const std::string path = folder.write("add.json", spec.dump());
  EXPECT_EQ(tune(path)["winner"]["config"]["DELAY"], 1);
  EXPECT_EQ(tune(path, {"--size", "16,matrix=large"})["winner"]["config"]["DELAY"], 9);
  save("large.16.bin", 16, 200);
  EXPECT_EQ(json_of({"best", path})["stale"], false);
  EXPECT_THAT(run({"tune", path, "--size", "matrix=absent"}).err, HasSubstr("absent.8.bin"));
  spec["arguments"][1]["fill"]["file"] = "{DELAY}.bin";
  EXPECT_TRUE(refused(run({"check", folder.write("add.json", spec.dump())}), 2, {"DELAY"}));
}

}  // namespace
}  // namespace warptune::testing
