#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstring>
#include <warptune/launch.hpp>

#include "tests/launch/mock_driver/mock_driver.hpp"
#include "tests/lookup/scale.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

inline constexpr const char* relax_rules = R"json({
  "name": "relax", "source": "relax.cu", "dimensions": {"n": 64, "steps": 1}, "parameters": {"TILE": [32]},
  "arguments": [
    {"name": "field", "role": "inout", "type": "f32", "count": "n"},
    {"name": "spare", "role": "scratch", "type": "f32", "count": "n"},
    {"name": "table", "role": "scratch", "type": "f32", "count": 8},
    {"name": "weights", "role": "input", "type": "f32", "count": 4, "symbol": "filter"}],
  "setup": [{"kernel": "prepare", "grid": 1, "block": 1, "arguments": ["table", "weights"]}],
  "launches": [{"kernel": "relax", "grid": 1, "block": "TILE", "arguments": ["spare", "field", "table"],
                "repeat": "steps", "swap": ["field", "spare"]}]
})json";

inline constexpr const char* relax_source = R"(
__constant__ float filter[16];
extern "C" __global__ void prepare(float* table, const float* weights) { *table = *weights; }
extern "C" __global__ void relax(float* to, const float* from, float* table) { *to = *from * *table * *filter; })";

inline float* device_floats(std::uintptr_t address) {
  return reinterpret_cast<float*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
T argument_of(const MockDriver::Launch& launch, int index) {
  T value{};
  std::memcpy(&value, launch.arguments[index], sizeof value);
  return value;
}

class Launching : public ::testing::Test {
 protected:
  Launching() {
    setenv("WARPTUNE_CACHE_DIR", (dir_ / "cache").c_str(), 1);
    add(file_,
        {tuned("1024x1024", {timed(tile(128, 4), 10), timed(tile(64, 1), 11)}),
         tuned("65536x65536", {timed(tile(1024, 2), 10)})},
        {scale_spec(), stored_spec(relax_rules, relax_source)});
    driver_ = {};
    driver_.on_launch = [this](const MockDriver::Launch& launch) {
      std::string call =
          fmt::format("{}<<<{}, {}>>> {:x} {:x}", launch.kernel, launch.grid_x, launch.block_x,
                      argument_of<CUdeviceptr>(launch, 0), argument_of<CUdeviceptr>(launch, 1));
      if (launch.kernel == "scale") {
        call += fmt::format(" {} {}", argument_of<std::int64_t>(launch, 2), argument_of<float>(launch, 3));
      }
      calls_.push_back(call);
      stream_ = launch.stream;
    };
    driver_.on_copy = [this](CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
      calls_.push_back(fmt::format("copy {:x} {:x} {}", to, from, bytes));
    };
  }

  Launcher launcher(const char* kernel, const char* where = nullptr) const {
    Request request(kernel);
    request.where = where;
    return Launcher(request, file_.c_str());
  }

  ScratchDir dir_;
  std::filesystem::path file_ = dir_ / "a.db";
  MockDriver& driver_ = mock_driver();
  std::vector<std::string> calls_;
  CUstream stream_ = nullptr;
  float* out_ = device_floats(0x1000);
  const float* in_ = device_floats(0x2000);
};

}  // namespace warptune::testing
