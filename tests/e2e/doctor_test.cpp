// `warptune doctor`, and the choice of NVRTC that it explains.

#include "tests/e2e/fixture/command_fixture.hpp"

namespace warptune::testing {
namespace {

using ::testing::EndsWith;

class Doctor : public CommandFixture {
 protected:
  Doctor() {
    for (const char* variable :
         {"WARPTUNE_NVRTC", "CUDA_HOME", "CUDA_PATH", "PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX"})
      environment[variable] = "";
    environment["HOME"] = folder / "home";
  }

  /// Returns the first entry for the part.
  Json part(const std::string& name) const {
    const Json report = Json::parse(run({"doctor", "--json"}).out);
    for (const Json& each : report.at("parts")) {
      if (each["part"] == name) return each;
    }
    throw std::runtime_error("no " + name + " in " + report.dump());
  }
  std::string found(const std::string& name) const { return part(name)["found"]; }

  /// Installs a library that only tells its versions, which are CUDA 12.4 for both the driver and NVRTC.
  std::filesystem::path install_cuda_12(const std::string& file) const {
    std::filesystem::create_directories((folder / file).parent_path());
    std::filesystem::copy_file(build_dir() / "tests/e2e/cuda_12/libcuda_12.so", folder / file);
    return folder / file;
  }
  void use_cuda_12_driver() {
    environment["LD_LIBRARY_PATH"] = install_cuda_12("driver/libcuda.so.1").parent_path();
  }
};

TEST_F(Doctor, NamesEveryPartAndCreatesNoFile) {
  environment["WARPTUNE_DB"] = environment["WARPTUNE_CACHE_DIR"] = "";
  environment["XDG_DATA_HOME"] = environment["XDG_CACHE_HOME"] = "";
  const Json report = json_of({"doctor"});
  EXPECT_EQ(report["ready"], true);
  Words parts;
  for (const Json& each : report["parts"]) {
    parts.push_back(each["part"]);
    EXPECT_EQ(each["advice"].is_null(), each["state"] == "ok") << each;
  }
  EXPECT_THAT(parts, ElementsAre("driver", "gpu", "nvrtc", "headers", "nvcc", "cupti", "database", "shipped",
                                 "cache"));
  EXPECT_FALSE(std::filesystem::exists(folder / "home"));
}

TEST_F(Doctor, ReportsEveryProblemOfAMachineWithNothing) {
  environment["WARPTUNE_WORKER"] = "";
  environment["CUDA_VISIBLE_DEVICES"] = "-1";
  environment["WARPTUNE_NVRTC"] = folder / "absent";
  environment["WARPTUNE_DB"] = folder.write("notes.txt", "This text file is not a database.");
  environment["WARPTUNE_CACHE_MB"] = "plenty";
  for (const char* name : {"gpu", "nvrtc", "database", "cache"})
    EXPECT_EQ(part(name)["state"], "problem") << name;
  const Exit exit = run({"doctor"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.out, AllOf(HasSubstr("WARPTUNE_NVRTC does not name NVRTC"), HasSubstr("cannot tune")));
}

TEST_F(Doctor, ACacheThatCannotBeUsedIsOnlyAWarning) {
  environment["WARPTUNE_CACHE_DIR"] = folder.write("file", "");
  EXPECT_EQ(part("cache")["state"], "warning");
}

TEST_F(Doctor, TheNamedNvrtcWinsOverCudaHomeWhichWinsOverTheBuilds) {
  environment["CUDA_HOME"] = install_cuda_12("kit/lib64/libnvrtc.so.12").parent_path().parent_path();
  EXPECT_THAT(found("nvrtc"), EndsWith("kit/lib64/libnvrtc.so.12; it is in CUDA_HOME"));
  environment["WARPTUNE_NVRTC"] = install_cuda_12("named.so");
  EXPECT_THAT(found("nvrtc"), EndsWith("named.so; it is named by WARPTUNE_NVRTC"));
}

class DoctorWithNvrtc13 : public Doctor {
 protected:
  void SetUp() override {
    use_cuda_12_driver();
    if (!found("nvrtc").starts_with("13.")) GTEST_SKIP() << "needs a machine whose only NVRTC is 13";
  }
};

TEST_F(DoctorWithNvrtc13, ACuda12DriverGetsNvrtc12FromWhereverItIs) {
  install_cuda_12("driver/libnvrtc.so.12");
  EXPECT_THAT(found("nvrtc"), EndsWith("on the library path, and NVRTC 13 is too new for the driver"));
  install_cuda_12("my [venv]/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
  environment["VIRTUAL_ENV"] = folder / "my [venv]";
  EXPECT_THAT(found("nvrtc"), AllOf(HasSubstr("12.4 at "), HasSubstr("NVIDIA's Python packages")));
}

TEST_F(DoctorWithNvrtc13, WithoutNvrtc12ItSaysWhatToInstallAndCheckStillWorks) {
  const Json nvrtc = part("nvrtc");
  EXPECT_EQ(nvrtc["state"], "problem");
  EXPECT_THAT(nvrtc["advice"].dump(), AllOf(HasSubstr("CUDA 12.4"), HasSubstr("580"),
                                            HasSubstr("pip install nvidia-cuda-nvrtc-cu12")));
  EXPECT_EQ(json_of({"check", faulty(), "--arch", "sm_90"})["compiled"], 1);
}

}  // namespace
}  // namespace warptune::testing
