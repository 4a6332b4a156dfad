// Tests the real library and the real compiler over a mock driver, which only records its calls.
#include "db/lookup/call_log.hpp"
#include "tests/launch/launching_fixture.hpp"
#include "tests/lookup/exported_symbols.hpp"

namespace warptune::testing {
namespace {

TEST_F(Launching, ChoosesAgainWhenTheSizeChangesAndLoadsEachProgramOnce) {
  {
    Launcher scale = launcher("scale");
    EXPECT_EQ(scale.answer_json(), "");
    scale.launch({1024, 1024}, {{"in", in_}, {"out", out_}}, &calls_);
    EXPECT_EQ(static_cast<void*>(stream_), &calls_);
    EXPECT_THAT(scale.answer_json(), HasSubstr(R"("match":"exact")"));
    scale.launch({65536, 65536}, {{"out", out_}, {"in", in_}});
    scale.launch({512}, {{"out", out_ + 64}, {"in", in_}, {"factor", 0.5}, {"count", 512 * 1024}});
    scale.launch({512}, {{"out", out_}, {"in", in_}});
    EXPECT_THAT(scale.answer_json(), HasSubstr(R"("match":"nearest_size")"));
  }
  EXPECT_THAT(calls_, ElementsAre("scale<<<2048, 128>>> 1000 2000 1048576 2",
                                  "scale<<<2097152, 1024>>> 1000 2000 4294967296 2",
                                  "scale<<<1024, 128>>> 1100 2000 524288 0.5",
                                  "scale<<<1024, 128>>> 1000 2000 524288 2"));
  EXPECT_EQ(std::pair(driver_.modules_loaded, driver_.modules_unloaded), std::pair(2, 2));
}

TEST_F(Launching, RecordsItsLaunchesButNotItsQuestions) {
  const std::string log = file_.string() + ".calls";
  setenv("WARPTUNE_RECORD", log.c_str(), 1);
  {
    Launcher scale = launcher("scale");
    unsetenv("WARPTUNE_RECORD");
    scale.choose({8, 8});
    for (int i = 0; i < 7; ++i) scale.launch({32, 32}, {{"out", out_ + i / 4}, {"in", in_}});
  }
  const std::vector<RecordedCalls> recorded = read_call_log(log);
  ASSERT_EQ(recorded.size(), 1);
  EXPECT_EQ(recorded[0].size, "rows=32,cols=32,type=f32");
  EXPECT_EQ(recorded[0].calls, 7);
}

TEST_F(Launching, KeepsItsConfigurationsUntilARefreshBringsTheNewSource) {
  Launcher scale = launcher("scale");
  const auto launch = [&] { scale.launch({1024, 1024}, {{"out", out_}, {"in", in_}}); };
  launch();
  EXPECT_FALSE(scale.refresh());
  const StoredSpec edited = stored_spec(scale_rules, std::string(scale_source) + "// edited");
  RunRecord later = tuned("1024x1024", {timed(tile(128, 4), 5)});
  later.run.id = "later";
  later.run.started_ms += 1;
  later.run.fingerprint = edited.fingerprint;
  add(file_, {later}, {edited});
  launch();
  EXPECT_THAT(scale.answer_json(), HasSubstr(scale_spec().fingerprint));
  EXPECT_TRUE(scale.refresh());
  launch();
  EXPECT_THAT(scale.answer_json(),
              ::testing::AllOf(HasSubstr(edited.fingerprint), HasSubstr(R"("time_us":5.0)")));
  EXPECT_EQ(std::pair(driver_.modules_loaded, driver_.modules_unloaded), std::pair(2, 0));
}

TEST_F(Launching, AMisalignedArrayGetsTheBestConfigurationThatSuitsIt) {
  Launcher scale = launcher("scale");
  scale.launch({}, {{"out", out_ + 2}, {"in", in_ + 1}});
  EXPECT_THAT(calls_, ElementsAre("scale<<<16384, 64>>> 1008 2004 1048576 2"));
  EXPECT_EQ(driver_.modules_loaded, 1);
  EXPECT_THAT([&] { launcher("scale", "VEC=4").launch({}, {{"out", out_ + 1}, {"in", in_}}); },
              ThrowsMessage<Failure>(HasSubstr("aligned to 16 bytes")));
}

TEST_F(Launching, WrongArgumentsAreRefusedBeforeAnythingIsCompiled) {
  Launcher scale = launcher("scale");
  const auto refusal = [&](std::initializer_list<LaunchArgument> arguments) {
    try {
      scale.launch({32, 32}, arguments);
    } catch (const Failure& failure) {
      if (failure.status() == WARPTUNE_INVALID_ARGUMENT) return std::string(failure.what());
    }
    return std::string();
  };
  EXPECT_THAT(refusal({{"out", out_}}), HasSubstr("'in' of scale is missing"));
  EXPECT_THAT(refusal({{"out", out_}, {"inn", in_}}), HasSubstr("did you mean 'in'"));
  EXPECT_THAT(refusal({{"out", out_}, {"out", out_}}), HasSubstr("given twice"));
  EXPECT_THAT(refusal({{"out", out_, 1023}, {"in", in_}}), HasSubstr("has 1023 elements"));
  EXPECT_THAT(refusal({{"out", reinterpret_cast<int*>(out_)}}), HasSubstr("must hold f32"));
  EXPECT_THAT(refusal({{"out", device_floats(0)}}), HasSubstr("is null"));
  EXPECT_THAT(refusal({{"out", device_floats(0x1001)}}), HasSubstr("not aligned"));
  EXPECT_THAT(refusal({{"out", 1.0F}}), HasSubstr("is an array"));
  EXPECT_THAT(refusal({{"factor", out_}}), HasSubstr("is a scalar"));
  EXPECT_THAT(refusal({{"factor", 1e300}}), HasSubstr("'factor'"));
  EXPECT_THAT(refusal({{"count", 5}}), HasSubstr("is 1024 here"));
  EXPECT_THROW(scale.launch({0}, {{"out", out_}, {"in", in_}}), Failure);
  EXPECT_THROW(scale.launch({4, 4, 4}, {{"out", out_}, {"in", in_}}), Failure);
  EXPECT_EQ(driver_.modules_loaded, 0);
}

TEST_F(Launching, AReadOnlyArrayIsRefusedWhereItIsWritten) {
  const auto refused = ThrowsMessage<Failure>(HasSubstr("is read-only"));
  Launcher scale = launcher("scale");
  EXPECT_THAT([&] { scale.launch({}, {{"out", in_}, {"in", in_}}); }, refused);
  EXPECT_THAT([&] { scale.launch({}, {{"out", static_cast<const void*>(in_)}, {"in", in_}}); }, refused);
  EXPECT_THAT([&] { scale.launch({}, {{"in", reinterpret_cast<const int*>(in_)}}); },
              ThrowsMessage<Failure>(HasSubstr("holds i32")));
  scale.launch({}, {{"out", out_}, {"in", static_cast<const void*>(in_)}});

  Launcher relax = launcher("relax");
  const auto with_const_table = [&](unsigned parts) {
    relax.launch({}, {{"field", out_}, {"weights", in_}, {"table", in_}}, nullptr, parts);
  };
  EXPECT_THAT([&] { with_const_table(WARPTUNE_PART_ALL); }, refused);
  EXPECT_NO_THROW(with_const_table(WARPTUNE_PART_TIMED));
}

TEST_F(Launching, ABadRequestIsRefusedAtCreation) {
  add(file_, {imported("4x4", {timed(tile(1), 1)}, "A100")});
  EXPECT_THAT([&] { launcher("scael"); }, ThrowsMessage<Failure>(HasSubstr("did you mean 'scale'")));
  EXPECT_THAT([&] { launcher("scale", "TILE=7"); }, ThrowsMessage<Failure>(HasSubstr("TILE cannot be 7")));
  EXPECT_THAT([&] { launcher("foreign"); }, ThrowsMessage<Failure>(HasSubstr("no source")));
}

TEST_F(Launching, FailuresOfTheCompilerAndTheDriverAreReported) {
  driver_.launch_result = CUDA_ERROR_INVALID_HANDLE;
  EXPECT_THAT([&] { launcher("scale").launch({}, {{"out", out_}, {"in", in_}}); },
              ThrowsMessage<Failure>(HasSubstr("launching scale")));
  file_ = dir_ / "broken.db";
  add(file_, {}, {stored_spec(scale_rules, "nonsense")});
  EXPECT_THAT([&] { launcher("scale").launch({}, {{"out", out_}, {"in", in_}}); },
              ThrowsMessage<Failure>(HasSubstr("does not compile")));
}

TEST_F(Launching, AWholeJobHasItsSymbolSetupSwapsAndFinalCopy) {
  Launcher relax = launcher("relax");
  relax.launch({64, 3}, {{"field", out_}, {"weights", in_}, {"spare", out_ + 64}}, nullptr,
               WARPTUNE_PART_ALL);
  EXPECT_THAT(calls_, ElementsAre("copy 5000 2000 16", "prepare<<<1, 1>>> 10000000000 2000",
                                  "relax<<<1, 32>>> 1100 1000", "relax<<<1, 32>>> 1000 1100",
                                  "relax<<<1, 32>>> 1100 1000", "copy 1000 1100 256"));
  EXPECT_THAT([&] { relax.launch({64, 3}, {{"field", out_}, {"weights", in_}}); },
              ThrowsMessage<Failure>(HasSubstr("'table' of relax is missing; it carries data")));
}

TEST_F(Launching, ScratchArraysGrowAreKeptApartByStreamAndAreFreed) {
  {
    Launcher relax = launcher("relax");
    const auto launch = [&](std::int64_t n, void* stream) {
      relax.launch({n, 2}, {{"field", out_}, {"weights", in_}, {"table", out_}}, stream);
    };
    for (const std::int64_t n : {64, 4096, 128}) launch(n, nullptr);
    ASSERT_EQ(driver_.allocations.size(), 1);
    EXPECT_GE(driver_.allocations.begin()->second, 4096 * 4);
    launch(64, &calls_);
    EXPECT_EQ(driver_.allocations.size(), 2);
  }
  EXPECT_TRUE(driver_.allocations.empty());
}

TEST_F(Launching, TensorMapsFollowTheirArrays) {
  Launcher transpose = launcher("transpose", "VARIANT=bulk");
  transpose.launch({512, 512}, {{"out", out_}, {"in", in_}});
  transpose.launch({512, 512}, {{"out", out_ + 64}, {"in", in_}});
  EXPECT_THAT(calls_, ElementsAre(::testing::EndsWith(" 1000 2000"), ::testing::EndsWith(" 1100 2000")));
}

TEST_F(Launching, EachContextLoadsItsOwnModule) {
  Launcher scale = launcher("scale");
  scale.launch({}, {{"out", out_}, {"in", in_}});
  driver_.current = reinterpret_cast<CUcontext>(this);
  scale.launch({}, {{"out", out_}, {"in", in_}});
  EXPECT_EQ(driver_.modules_loaded, 2);
}

TEST(LaunchAbi, ExportsTheseSymbolsWithThisLayout) {
  EXPECT_EQ(exported_symbols("libwarptune_launch.so", "WARPTUNE_LAUNCH_1"),
            "launch launch_last_error launch_parts launcher_answer_json launcher_create launcher_destroy");
  EXPECT_EQ(exported_symbols("libwarptune_launch.so", "WARPTUNE_LAUNCH_2"),
            "array_device launcher_choose launcher_refresh launcher_set_device launcher_set_rule "
            "stream_is_capturing stream_synchronize stream_wait");
  using A = warptune_argument;
  EXPECT_THAT((std::vector{offsetof(A, data), offsetof(A, type), offsetof(A, count), sizeof(A)}),
              ElementsAre(8, 16, 24, 32));
}

}  // namespace
}  // namespace warptune::testing
