// Tests which GPU a launch runs on, and what launches on different streams and in graphs share.
#include <set>
#include <thread>

#include "tests/launch/launching_fixture.hpp"

namespace warptune::testing {
namespace {

CUstream stream_at(std::uintptr_t number) {
  return reinterpret_cast<CUstream>(number);  // NOLINT(performance-no-int-to-ptr)
}

CUcontext primary_context_of(int device) {
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, device);
  return context;
}

class LaunchingOnDevices : public Launching {
 protected:
  LaunchingOnDevices() {
    driver_.current = primary_context_of(0);
    driver_.on_launch = [this](const MockDriver::Launch& /*launch*/) { cuCtxGetDevice(&device_); };
  }

  /// Returns the GPU on which the launch ran, and checks that the thread's context is as before.
  int device_of_launch(float* out, const float* in, CUstream stream = nullptr) {
    CUcontext before = driver_.current;
    scale_.launch({}, {{"out", out}, {"in", in}}, stream);
    EXPECT_EQ(driver_.current, before);
    return device_;
  }

  Launcher scale_ = launcher("scale");
  int device_ = -1;
  float* far_ = device_floats(MockDriver::on_device_1 + 0x1000);
  CUstream near_stream_ = stream_at(0x7000);
  CUstream far_stream_ = stream_at(MockDriver::stream_on_device_1);
};

TEST_F(LaunchingOnDevices, ALaunchFollowsItsArraysOrItsStream) {
  EXPECT_EQ(device_of_launch(far_, far_), 1);
  EXPECT_EQ(device_of_launch(out_, in_), 0);
  EXPECT_EQ(device_of_launch(far_, far_, far_stream_), 1);
  EXPECT_EQ(device_of_launch(far_, far_, CU_STREAM_PER_THREAD), 1);
  driver_.current = nullptr;
  EXPECT_EQ(device_of_launch(far_, far_), 1);
  EXPECT_EQ(driver_.modules_loaded, 2);
}

TEST_F(LaunchingOnDevices, MixedGpusAreRefusedByName) {
  EXPECT_THAT([&] { device_of_launch(out_, far_); },
              ThrowsMessage<Failure>(HasSubstr("'out' is on GPU 0, but argument 'in' is on GPU 1")));
  EXPECT_THAT([&] { device_of_launch(out_, in_, far_stream_); },
              ThrowsMessage<Failure>(HasSubstr("'out' is on GPU 0, but the stream is on GPU 1")));
  EXPECT_THAT([&] { device_of_launch(far_, far_, near_stream_); },
              ThrowsMessage<Failure>(HasSubstr("'out' is on GPU 1, but the stream is on GPU 0")));
  EXPECT_EQ(driver_.current, primary_context_of(0));
  EXPECT_EQ(device_, -1);
}

TEST_F(LaunchingOnDevices, HostManagedAndPeerMemorySuitAnyGpu) {
  EXPECT_EQ(device_of_launch(far_, device_floats(MockDriver::on_host)), 1);
  EXPECT_EQ(device_of_launch(out_, device_floats(MockDriver::managed + MockDriver::on_device_1)), 0);
  driver_.has_peer_access = true;
  EXPECT_EQ(device_of_launch(out_, far_), 0);
  EXPECT_EQ(device_of_launch(far_, far_), 0);
}

TEST_F(LaunchingOnDevices, AGivenDeviceNeedsNoQueryAndStillRefusesAnothersStream) {
  scale_.set_device(1);
  EXPECT_EQ(device_of_launch(far_, far_), 1);
  EXPECT_EQ(driver_.queries, 0);
  EXPECT_THAT([&] { device_of_launch(far_, far_, near_stream_); },
              ThrowsMessage<Failure>(HasSubstr("the stream is on GPU 0, but the launch is for GPU 1")));
  scale_.set_device(2);
  EXPECT_THAT([&] { device_of_launch(far_, far_); }, ThrowsMessage<Failure>(HasSubstr("there is no GPU 2")));
  EXPECT_THROW(scale_.set_device(-2), Failure);
  scale_.set_device(WARPTUNE_ANY_DEVICE);
  EXPECT_EQ(device_of_launch(out_, in_), 0);
}

TEST_F(LaunchingOnDevices, ASingleGpuNeedsNoQuery) {
  setenv("WARPTUNE_MOCK_DEVICES", "1", 1);
  EXPECT_EQ(device_of_launch(out_, in_, near_stream_), 0);
  unsetenv("WARPTUNE_MOCK_DEVICES");
  EXPECT_EQ(driver_.queries, 0);
}

TEST_F(LaunchingOnDevices, AStreamWaitsForOneOfAnotherGpuAndLeavesNoEvent) {
  EXPECT_EQ(warptune_stream_wait(near_stream_, far_stream_, WARPTUNE_ANY_DEVICE), WARPTUNE_OK);
  EXPECT_EQ(warptune_stream_wait(far_stream_, nullptr, 1), WARPTUNE_OK);
  EXPECT_EQ(std::tuple(driver_.current, driver_.live_events, driver_.waits),
            std::tuple(primary_context_of(0), 0, 0));
}

class LaunchingOnStreams : public Launching {
 protected:
  /// The memory that a launch of `relax` writes, apart from the caller's arrays.
  struct Written {
    CUdeviceptr symbol = 0, scratch = 0;
    bool operator==(const Written&) const = default;
  };

  LaunchingOnStreams() {
    driver_.on_copy = [this](CUdeviceptr to, CUdeviceptr, std::size_t) { latest_.symbol = to; };
    driver_.on_launch = [this](const MockDriver::Launch& launch) {
      latest_.scratch = argument_of<CUdeviceptr>(launch, 1);
    };
  }

  Written launch(CUstream stream, std::int64_t n = 64) {
    relax_->launch({n, 2}, {{"field", out_}, {"weights", in_}, {"table", out_}}, stream);
    return latest_;
  }

  std::vector<Written> captured(CUstream stream, std::initializer_list<std::int64_t> sizes) {
    std::vector<Written> launches;
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    for (const std::int64_t n : sizes) launches.push_back(launch(stream, n));
    CUgraph graph = nullptr;
    cuStreamEndCapture(stream, &graph);
    return launches;
  }

  static void expect_apart(const std::vector<Written>& launches) {
    std::set<CUdeviceptr> addresses;
    for (const Written& written : launches) addresses.insert({written.symbol, written.scratch});
    EXPECT_EQ(addresses.size(), 2 * launches.size());
  }

  std::optional<Launcher> relax_ = launcher("relax");
  Written latest_;
  CUstream first_ = stream_at(0x7000);
  CUstream second_ = stream_at(0x8000);
};

TEST_F(LaunchingOnStreams, StreamsShareNeitherSymbolsNorScratchAndNeverWait) {
  const Written first = launch(first_);
  const Written legacy = launch(nullptr);
  expect_apart({first, legacy, launch(second_)});
  EXPECT_EQ(launch(first_), first);
  EXPECT_EQ(launch(CU_STREAM_LEGACY), legacy);
  EXPECT_EQ(std::pair(driver_.modules_loaded, driver_.waits), std::pair(3, 0));
}

TEST_F(LaunchingOnStreams, EachThreadsDefaultStreamIsAStreamOfItsOwn) {
  std::vector<Written> launches{launch(CU_STREAM_PER_THREAD)};
  for (int i = 0; i < 2; ++i) std::thread([&] { launches.push_back(launch(CU_STREAM_PER_THREAD)); }).join();
  expect_apart(launches);
  EXPECT_EQ(launch(CU_STREAM_PER_THREAD), launches[0]);
}

TEST_F(LaunchingOnStreams, ANewStreamWithAnOldHandleIsAnotherStream) {
  const Written before = launch(first_);
  ++driver_.stream_generation;
  expect_apart({before, launch(first_)});
}

TEST_F(LaunchingOnStreams, TheFirstLaunchMayBeCapturedAndItsMemoryLastsAsLongAsTheLauncher) {
  const std::vector<Written> graph = captured(first_, {64, 4096});
  EXPECT_EQ(std::pair(driver_.waits, driver_.capture_mode), std::pair(0, CU_STREAM_CAPTURE_MODE_GLOBAL));
  expect_apart({graph[1], captured(first_, {4096})[0], launch(first_, 4096), launch(second_, 1 << 20)});
  for (const Written& written : graph) EXPECT_TRUE(driver_.allocations.contains(written.scratch));
  relax_.reset();
  EXPECT_TRUE(driver_.allocations.empty());
  EXPECT_EQ(driver_.modules_unloaded, driver_.modules_loaded);
}

TEST_F(LaunchingOnStreams, ManyStreamsReuseMemoryAfterAWaitButNeverAGraphs) {
  const Written graph = captured(first_, {64})[0];
  std::vector<Written> since_wait;
  for (int i = 0; i < 200; ++i) {
    const int waits = driver_.waits;
    const Written written = launch(stream_at(0x100 + i));
    if (driver_.waits != waits) since_wait.clear();
    since_wait.push_back(written);
    std::vector<Written> running = since_wait;
    running.push_back(graph);
    expect_apart(running);
  }
  EXPECT_EQ(driver_.allocations.size(), 65);
}

TEST_F(LaunchingOnStreams, AnotherStreamMayLoadAndGrowDuringACapture) {
  cuStreamBeginCapture(first_, CU_STREAM_CAPTURE_MODE_GLOBAL);
  launch(second_, 64);
  launch(second_, 4096);
  EXPECT_EQ(driver_.allocations.size(), 1);

  int capturing = -1;
  EXPECT_EQ(warptune_stream_is_capturing(first_, &capturing), WARPTUNE_OK);
  EXPECT_EQ(capturing, 1);
  EXPECT_EQ(warptune_stream_is_capturing(second_, &capturing), WARPTUNE_OK);
  EXPECT_EQ(capturing, 0);
  EXPECT_EQ(warptune_stream_synchronize(second_, 0), WARPTUNE_OK);
  EXPECT_EQ(warptune_stream_synchronize(first_, 0), WARPTUNE_INVALID_ARGUMENT);
  EXPECT_EQ(driver_.waits, 0);
  CUgraph graph = nullptr;
  cuStreamEndCapture(first_, &graph);
}

}  // namespace
}  // namespace warptune::testing
