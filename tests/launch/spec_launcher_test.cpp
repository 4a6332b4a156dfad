// Tests a launcher that is given a spec in place of a kernel's name.
#include <sys/resource.h>

#include "tests/launch/launching_fixture.hpp"

namespace warptune::testing {
namespace {

class LaunchingASpec : public Launching {
 protected:
  LaunchingASpec() {
    dir_.write("own/scale.cu", scale_source);
    file_ = dir_ / "later/results.db";
  }
  ~LaunchingASpec() override { std::filesystem::current_path(working_folder_); }

  std::string launched(Launcher& scale) {
    scale.launch({1024, 1024}, {{"out", out_}, {"in", in_}});
    return calls_.back();
  }

  const std::filesystem::path working_folder_ = std::filesystem::current_path();
  const std::filesystem::path spec_ = dir_.write("own/spec.json", scale_rules);
};

TEST_F(LaunchingASpec, AFileAFolderAndTextRunTheDefaultWithoutADatabase) {
  std::filesystem::current_path(dir_ / "own");
  for (const std::string& spec :
       {spec_.string(), spec_.parent_path().string(), "\n " + std::string(scale_rules)}) {
    Launcher scale = launcher(spec.c_str());
    EXPECT_THAT(launched(scale), HasSubstr("<<<16384, 32>>>"));
    EXPECT_THAT(scale.answer_json(), HasSubstr(R"("match":"default")"));
  }
  EXPECT_FALSE(exists(file_));
  EXPECT_THAT([&] { launcher("transpose"); }, ThrowsMessage<Failure>(HasSubstr("results.db")));
}

TEST_F(LaunchingASpec, ARefreshFindsANewDatabaseAndKeepsTheVersion) {
  Launcher scale = launcher(spec_.c_str());
  launched(scale);
  EXPECT_FALSE(scale.refresh());
  const StoredSpec edited = stored_spec(scale_rules, std::string(scale_source) + "// edited");
  RunRecord other = tuned("64x64", {timed(tile(64), 5)});
  other.run.started_ms += 1;
  other.run.fingerprint = edited.fingerprint;
  add(file_, {tuned("1024x1024", {timed(tile(128, 4), 10)}), other}, {scale_spec(), edited});
  remove_all(dir_ / "own");
  EXPECT_TRUE(scale.refresh());
  EXPECT_THAT(launched(scale), HasSubstr("<<<2048, 128>>>"));
  EXPECT_THAT(scale.answer_json(),
              ::testing::AllOf(HasSubstr(scale_spec().fingerprint), HasSubstr(R"("stale":false)")));
}

TEST_F(LaunchingASpec, AStoredOrBuiltInNameWinsOverAFolder) {
  file_ = dir_ / "a.db";
  dir_.write("scale/spec.json", "not read");
  dir_.write("transpose/spec.json", "not read");
  std::filesystem::current_path(dir_ / ".");
  EXPECT_THAT(launcher("scale").choose({}), HasSubstr(R"("match":"exact")"));
  EXPECT_THAT(launcher("transpose").choose({}), HasSubstr(R"("kernel":"transpose")"));
}

TEST_F(LaunchingASpec, MistakesAreLocatedAtCreation) {
  EXPECT_THAT([&] { launcher("{\n  \"source\": }"); }, ThrowsMessage<Failure>(HasSubstr("the spec:2:")));
  EXPECT_THAT([&] { launcher("absent.json"); }, ThrowsMessage<Failure>(HasSubstr("absent.json")));
  EXPECT_THAT([&] { launcher(spec_.c_str(), "TILE=7"); }, ThrowsMessage<Failure>(HasSubstr("cannot be 7")));
  Request request(spec_.c_str());
  request.fingerprint = "other";
  EXPECT_THAT([&] { Launcher(request, file_.c_str()); }, ThrowsMessage<Failure>(HasSubstr("fingerprint")));
}

TEST_F(LaunchingASpec, ChoosingNeitherCompilesNorLaunches) {
  Launcher scale = launcher(spec_.c_str());
  EXPECT_THAT(scale.choose({8, 6}), HasSubstr("rows=8,cols=6"));
  EXPECT_THAT([&] { scale.choose({13}); }, ThrowsMessage<Failure>(HasSubstr("rows != 13")));
  EXPECT_FALSE(exists(dir_ / "cache"));
  EXPECT_TRUE(calls_.empty());
}

TEST_F(LaunchingASpec, ACachedKernelStartsNoProcess) {
  const auto starts_process = [&] {
    rusage before{}, after{};
    getrusage(RUSAGE_CHILDREN, &before);
    Launcher scale = launcher(spec_.c_str());
    launched(scale);
    getrusage(RUSAGE_CHILDREN, &after);
    return after.ru_minflt != before.ru_minflt;
  };
  EXPECT_TRUE(starts_process());
  EXPECT_FALSE(starts_process());
}

}  // namespace
}  // namespace warptune::testing
