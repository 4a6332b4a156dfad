#include "tuner/driver/bound_job.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstring>

namespace warptune {
namespace {

using ::testing::ElementsAre;

/// A module whose one variable has 64 bytes at address 900.
class FakeModule final : public Module {
 public:
  void* function(const std::string& /*kernel*/, std::int64_t /*shared_bytes*/) override { return this; }
  std::pair<DevicePointer, std::int64_t> symbol(const std::string& /*name*/) override { return {900, 64}; }
};

/// Records each call as text. An argument is shown as its first eight bytes, which for a tensor map are its
/// array's address.
class RecordingStream final : public Stream {
 public:
  void launch(const KernelLaunch& launch, std::span<void*> arguments) override {
    std::string& call = calls.emplace_back(launch.kernel);
    for (const void* argument : arguments) {
      DevicePointer value = 0;
      std::memcpy(&value, argument, sizeof value);
      call += fmt::format(" {}", value);
    }
    latest_arguments = arguments;
  }
  void copy(DevicePointer to, DevicePointer from, std::int64_t bytes) override {
    calls.push_back(fmt::format("copy {} bytes from {} to {}", bytes, from, to));
  }
  void set(DevicePointer to, unsigned char byte, std::int64_t bytes) override {
    calls.push_back(fmt::format("set {} bytes at {} to {}", bytes, to, byte));
  }
  std::uint64_t texture(const Texture& /*texture*/, DevicePointer memory) override { return memory + 1; }
  EncodedTensorMap encode(const TensorMap& /*map*/, DevicePointer memory) override {
    calls.push_back(fmt::format("encode {}", memory));
    EncodedTensorMap encoded;
    std::memcpy(encoded.bytes.data(), &memory, sizeof memory);
    return encoded;
  }

  std::vector<std::string> calls;
  std::span<void*> latest_arguments;
};

class Binding : public ::testing::Test {
 protected:
  static constexpr std::size_t a = 0, b = 1;

  /// Binds the job, with its two arrays at addresses 100 and 200.
  BoundJob bind() {
    BoundJob bound(job_);
    EXPECT_EQ(bound.attach(std::make_shared<FakeModule>(), image_), std::nullopt);
    bound.address(a) = 100;
    bound.address(b) = 200;
    bound.bind_arrays(AllParts, stream_);
    return bound;
  }

  Job job_{.buffers = {{.name = "a", .count = 4}, {.name = "b", .count = 4}}};
  Image image_{.symbols = {{"table", "table"}}};
  RecordingStream stream_;
};

TEST_F(Binding, QueuesThePartsInOrderWithSwapsAndTheFinalCopy) {
  job_.setup = {{.kernel = "before", .operands = {a}}};
  job_.timed = {{.kernel = "step", .operands = {a, b}, .repeat = 3, .swap = std::pair(a, b)}};
  job_.finish = {{.kernel = "after", .operands = {b}}};
  job_.copies = {{a, b}};
  BoundJob bound = bind();
  bound.queue(AllParts, stream_);
  EXPECT_THAT(stream_.calls, ElementsAre("before 100", "step 100 200", "step 200 100", "step 100 200",
                                         "copy 16 bytes from 200 to 100", "after 200"));
  EXPECT_EQ(bound.command_count(AllParts), 6);
  EXPECT_EQ(bound.main_launch()->kernel, "step");

  stream_.calls.clear();
  bound.queue(SetupPart | FinishPart, stream_);
  EXPECT_THAT(stream_.calls, ElementsAre("before 100", "after 200"));
}

TEST_F(Binding, AnArgumentOfAnySizeArrivesWholeAlsoAfterAMove) {
  // CUDA allows 32,764 bytes of arguments.
  const std::vector<std::string> values{std::string(8, 'a'), std::string(9, 'b'), std::string(129, 'c'),
                                        std::string(32'000, 'd') + "end"};
  job_.timed = {{.kernel = "k"}};
  for (const std::string& value : values) job_.timed[0].operands.emplace_back(ScalarOperand{value});
  std::optional<BoundJob> original = bind();
  BoundJob moved = std::move(*original);
  original.reset();
  moved.queue(TimedPart, stream_);
  ASSERT_EQ(stream_.latest_arguments.size(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    EXPECT_EQ(std::string_view(static_cast<char*>(stream_.latest_arguments[i]), values[i].size()), values[i]);
    EXPECT_EQ(moved.scalar(0, i).data(), stream_.latest_arguments[i]);
    EXPECT_EQ(moved.scalar(0, i).size(), values[i].size());
  }
}

TEST_F(Binding, ATensorMapIsAlignedAndIsEncodedAgainOnlyWhenItsArrayMoves) {
  job_.timed = {{.kernel = "k", .operands = {TensorMap{.buffer = b}}}};
  BoundJob bound = bind();
  bound.bind_arrays(AllParts, stream_);
  bound.queue(TimedPart, stream_);
  bound.address(b) = 300;
  bound.bind_arrays(AllParts, stream_);
  bound.queue(TimedPart, stream_);
  EXPECT_THAT(stream_.calls, ElementsAre("encode 200", "k 200", "encode 300", "k 300"));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(stream_.latest_arguments[0]) % 128, 0);
}

TEST_F(Binding, AnArrayIsCopiedIntoItsSymbolIfItFits) {
  job_.buffers[a].symbol = "table";
  bind();
  EXPECT_THAT(stream_.calls, ElementsAre("copy 16 bytes from 100 to 900"));

  job_.buffers[a].count = 17;
  BoundJob too_large(job_);
  EXPECT_EQ(too_large.attach(std::make_shared<FakeModule>(), image_),
            "argument 'a' has 68 bytes, but its variable table holds 64");
  EXPECT_FALSE(too_large.attached());
}

}  // namespace
}  // namespace warptune
