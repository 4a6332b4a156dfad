// The real command and the real GPU worker, over a mock driver of each major version of CUDA. No kernel runs,
// so nothing is verified, and the times are the mock's.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "db/store/store.hpp"
#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"

namespace warptune::testing {
namespace {

constexpr const char* prohibited_mode = "2";
constexpr const char* exclusive_process_mode = "3";

class OverMockDriver : public CommandFixture, public ::testing::WithParamInterface<int> {
 protected:
  OverMockDriver() {
    environment["WARPTUNE_WORKER"] = "";
    environment["LD_LIBRARY_PATH"] = build_dir() / ("mock-drivers/cuda" + std::to_string(GetParam()));
    // The machine may have only the NVRTC of CUDA 13. The mock keeps its own version's symbols, but loads
    // that NVRTC's code.
    set("CUDA_VERSION", "13000");
  }

  void set(const std::string& setting, const std::string& value) {
    environment["WARPTUNE_MOCK_" + setting] = value;
  }

  /// Returns the arguments that tune three block sizes, of which the mock finds 64 the fastest.
  Words tuning(const Words& flags = {}) const {
    const std::string file = spec("faulty", {{"parameters", {{"BLOCK", {{"values", {128, 96, 64}}}}}}});
    Words words{"tune", file, "--strategy", "exhaustive", "--no-verify"};
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  }

  Caveats caveats_on(const std::string& device) const {
    std::filesystem::remove(database);
    json_of(tuning({"--device", device}));
    return Store(database, Store::Access::Read).runs().at(0).caveats;
  }

  /// Takes device 0 as another process in exclusive mode does, until the descriptor is closed.
  int hold_device() const {
    const int file = open((folder / "context-0").c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    EXPECT_EQ(flock(file, LOCK_EX | LOCK_NB), 0);
    return file;
  }
};

TEST_P(OverMockDriver, DevicesAreListedWithTheDriversOwnVersion) {
  set("CUDA_VERSION", "");
  const Exit exit = run({"devices"});
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out,
              AllOf(HasSubstr("Acme Big 80GB"), HasSubstr("CUDA " + std::to_string(GetParam()) + ".0")));
}

TEST_P(OverMockDriver, AWholeTuningFindsTheFastestCandidate) {
  const Json outcome = json_of(tuning())["results"].at(0);
  EXPECT_EQ(outcome["failed"], 0);
  EXPECT_EQ(outcome["winner"]["config"]["BLOCK"], 64);
  EXPECT_NEAR(result_for("BLOCK=96").timing.median_us, 196, 0.1);
}

TEST_P(OverMockDriver, CodeThatIsTooNewIsNoCandidatesFailure) {
  set("CUDA_VERSION", "12000");
  const Exit exit = run(tuning());
  // It works if the machine has an NVRTC of CUDA 12.
  if (exit.status != 0) {
    EXPECT_TRUE(refused(exit, 1, {"CUDA 12.0", "NVRTC"}));
  }
  EXPECT_THAT(results(), SizeIs(exit.status == 0 ? 3 : 0));
  for (const Result& result : results()) EXPECT_EQ(result.status, Status::Ok);
}

TEST_P(OverMockDriver, ADriverFromBeforeCuda12IsRefused) {
  set("CUDA_VERSION", "11080");
  EXPECT_TRUE(refused(run({"devices"}), 1, {"CUDA 11.8", "too old", "CUDA 12.0 or later"}));
}

TEST_P(OverMockDriver, ACardIsContendedOnlyByItsOwnProcesses) {
  set("BUSY_DEVICE", "1");
  const Caveats alone = caveats_on("0");
  EXPECT_FALSE(alone.contended || alone.throttled);
  set("THROTTLED", "1");
  const Caveats disturbed = caveats_on("1");
  EXPECT_TRUE(disturbed.contended && disturbed.throttled);
}

TEST_P(OverMockDriver, ASliceHasItsOwnLockAndProcessesButItsCardsClocks) {
  set("MIG", "1");
  set("BUSY_DEVICE", "1");
  set("THROTTLED", "1");
  const Caveats alone = caveats_on("0");
  EXPECT_FALSE(alone.contended);
  EXPECT_TRUE(alone.throttled);
  EXPECT_TRUE(caveats_on("1").contended);
  EXPECT_EQ(Store(database, Store::Access::Read).runs().at(0).gpu.name, "Acme Big 80GB MIG 3g.40gb");
  EXPECT_TRUE(exists(folder / "warptune-e0e0e0e0e0e0e0e0e0e0e0e0e0e0e0e0.lock"));
  EXPECT_TRUE(exists(folder / "warptune-e1e1e1e1e1e1e1e1e1e1e1e1e1e1e1e1.lock"));
}

TEST_P(OverMockDriver, EnergyIsMeasuredOnACardButNotOnASlice) {
  set("MIG", "1");
  const Exit exit = run(tuning({"--objective", "energy"}));
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("energy cannot be measured on a MIG slice"));
  EXPECT_THAT(results(), IsEmpty());
  set("MIG", "");
  EXPECT_GT(json_of(tuning({"--objective", "energy"}))["results"].at(0)["winner"]["energy_j"], 0);
}

TEST_P(OverMockDriver, ACrashedWorkerIsReplacedOnAnExclusiveGpu) {
  set("COMPUTE_MODE", exclusive_process_mode);
  set("FAULTING_BLOCK", "96");
  EXPECT_EQ(json_of(tuning())["results"].at(0)["winner"]["config"]["BLOCK"], 64);
  EXPECT_TRUE(failed_as(result_for("BLOCK=96"), Status::Crashed, "CUDA_ERROR_ILLEGAL_ADDRESS"));
}

TEST_P(OverMockDriver, AnExclusiveGpuThatIsTakenIsListedButRefused) {
  set("COMPUTE_MODE", exclusive_process_mode);
  const int held = hold_device();
  EXPECT_EQ(run({"devices"}).status, 0);
  EXPECT_TRUE(refused(run(tuning()), 1, {"Acme Big 80GB", "exclusive-process mode", "nvidia-smi"}));
  EXPECT_THAT(results(), IsEmpty());
  close(held);
}

TEST_P(OverMockDriver, AnExclusiveGpuIsAwaitedForAMoment) {
  set("COMPUTE_MODE", exclusive_process_mode);
  const int held = hold_device();
  Running tuner = start(tuning());
  // The worker makes its lock file just before it opens the GPU.
  EXPECT_TRUE(eventually([&] { return exists(folder / "warptune-c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0.lock"); }));
  pause_s(0.3);
  close(held);
  EXPECT_EQ(tuner.wait().status, 0);
}

TEST_P(OverMockDriver, LosingAnExclusiveGpuBetweenTwoWorkersIsNoCandidatesFailure) {
  set("FAULTING_BLOCK", "96");
  // After the first worker has crashed, the next one finds the GPU taken.
  const int held = hold_device();
  const std::string started = folder / "started";
  wrap_helper("WARPTUNE_WORKER", "libexec/warptune/warptune-worker",
              "[ -e " + started + " ] && export WARPTUNE_MOCK_COMPUTE_MODE=3; touch " + started);
  const Exit exit = run(tuning());
  close(held);
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("exclusive-process mode"));
  for (const Result& result : results())
    EXPECT_TRUE(result.status == Status::Ok || result.config.includes(parse_bindings("BLOCK=96")));

  environment["WARPTUNE_WORKER"] = "";
  EXPECT_EQ(json_of(tuning())["results"].at(0)["winner"]["config"]["BLOCK"], 64);
}

TEST_P(OverMockDriver, AProhibitedGpuIsRefused) {
  set("COMPUTE_MODE", prohibited_mode);
  EXPECT_TRUE(refused(run(tuning()), 1, {"compute mode is 'prohibited'"}));
}

INSTANTIATE_TEST_SUITE_P(Cuda, OverMockDriver, ::testing::Values(12, 13),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace warptune::testing
