// Launches the winner of examples/kernels/rotate for a half turn, which reverses the pixels, and checks that.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>
#include <warptune/launch.hpp>

#include "device_floats.hpp"

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: example_rotate examples/kernels/rotate/spec.json");
  constexpr int side = 4096;
  std::vector<float> before(std::size_t{side} * side), after(before.size());
  std::iota(before.begin(), before.end(), 0.0F);
  const std::size_t bytes = before.size() * sizeof(float);
  const auto in = device_floats(bytes), out = device_floats(bytes);
  check(cudaMemcpy(in.get(), before.data(), bytes, cudaMemcpyHostToDevice));

  // The launcher fills in the struct's other member and the size, and makes the texture.
  warptune::Launcher rotate(arguments[1]);
  rotate.launch({side, side}, {{"rotation.out", out.get()},
                               {"rotation.cosine", -1.0F},
                               {"rotation.sine", 0.0F},
                               {"pixels", in.get()},
                               {"centre", float2{side / 2.0F, side / 2.0F}}});

  check(cudaMemcpy(after.data(), out.get(), bytes, cudaMemcpyDeviceToHost));
  const bool is_right = std::equal(after.begin(), after.end(), before.rbegin());
  std::printf("The image is %s after %s\n", is_right ? "right" : "wrong", rotate.answer_json().c_str());
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
