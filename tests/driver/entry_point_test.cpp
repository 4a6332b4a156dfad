#include <gmock/gmock.h>

#include "tests/support/places.hpp"
#include "tuner/driver/driver.hpp"

namespace warptune::testing {
namespace {

TEST(EntryPoint, ThatTheDriverLacksFailsOnlyWhenItIsCalled) {
  void* library = dlopen((build_dir() / "mock-drivers/cuda12/libcuda.so.1").c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr) << dlerror();
  const EntryPoint<CUresult(float*, CUevent, CUevent)> missing(library, "cuEventElapsedTime_v2");
  const EntryPoint<CUresult(int*)> present(library, "cuDriverGetVersion");

  int version = 0;
  EXPECT_EQ(present(&version), CUDA_SUCCESS);
  EXPECT_EQ(version, 12000);
  EXPECT_THAT([&] { missing(nullptr, nullptr, nullptr); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("it lacks cuEventElapsedTime_v2")));
}

}  // namespace
}  // namespace warptune::testing
