// Does on the mock driver what a program with the kernels of tests/capture/app.cu would do.

#include <cstdio>
#include <limits>

#include "tests/capture/mock/mock_cupti.hpp"

int main(int argc, char** /*argv*/) {
  using namespace warptune::testing;
  start_mock_driver();
  if (argc > 1) return 3;

  struct {
    float* pixels;
    int width, height;
  } image{mock_allocate(std::size_t{40} * 30), 0, 30};
  float* in = mock_allocate(std::size_t{40} * 30);
  float* gains = mock_allocate(2, "_ZN6tables5gainsE");
  gains[0] = 2, gains[1] = 3;
  for (int i = 0; i < 40 * 30; ++i) in[i] = static_cast<float>(i);
  const float* unused = nullptr;
  MockKernel brighten{"_Z8brighten5ImagePKfS1_", {16, 8, 8}};
  std::array<void*, 3> arguments{&image, &in, &unused};
  for (const unsigned width : {8, 40, 40}) {
    image.width = static_cast<int>(width);
    mock_launch(brighten, {nullptr, {(width + 15) / 16, 4, 1}, {16, 8, 1}, 0, nullptr, arguments.data()}, 10,
                [&] {
                  for (unsigned i = 0; i < width * 30; ++i) image.pixels[i] = in[i] * gains[i % width % 2];
                });
  }

  // These two arrays lie in a pool, whose unused end holds a NaN.
  float* pool = mock_allocate(1500);
  float *source = pool + 100, *target = pool + 700;
  pool[1499] = std::numeric_limits<float>::quiet_NaN();
  for (int i = 0; i < 500; ++i) source[i] = static_cast<float>(i);
  float step = 0.1F;
  int count = 500;
  MockKernel shift{"_ZN3ops5shiftIfLi2EEEvPT_PKS1_S1_i", {8, 8, 4, 4}};
  std::array<void*, 4> others{&target, &source, &step, &count};
  mock_launch(shift, {nullptr, {4, 1, 1}, {64, 1, 1}, 0, nullptr, others.data()}, 70, [&] {
    for (int i = 0; i < count; ++i) target[i] = source[i] + step;
  });
  std::puts("the program has ended");
}
