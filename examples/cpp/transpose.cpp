// Launches the tuned transpose alongside the CUDA runtime API, at several sizes, and checks its output.
#include <cstdio>
#include <vector>
#include <warptune/launch.hpp>

#include "device_floats.hpp"

namespace {

/// Transposes a matrix of the given size, and returns the number of wrong elements.
long count_errors(warptune::Launcher& transpose, long rows, long cols, cudaStream_t stream) {
  std::vector<float> input(rows * cols), output(rows * cols);
  // With a prime modulus under 2^24, every value is exact as a float and differs from its neighbours.
  for (long i = 0; i < rows * cols; ++i) input[i] = static_cast<float>(1 + i % 16777213);
  const std::size_t bytes = input.size() * sizeof(float);
  const auto in = device_floats(bytes), out = device_floats(bytes);
  check(cudaMemcpyAsync(in.get(), input.data(), bytes, cudaMemcpyHostToDevice, stream));
  check(cudaMemsetAsync(out.get(), 0, bytes, stream));

  transpose.launch({rows, cols}, {{"in", in.get()}, {"out", out.get()}}, stream);

  check(cudaMemcpyAsync(output.data(), out.get(), bytes, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  long errors = 0;
  for (long i = 0; i < rows * cols; ++i) errors += output[i % cols * rows + i / cols] != input[i] ? 1 : 0;
  return errors;
}

}  // namespace

int main() try {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const warptune::Database database;
  warptune::Launcher transpose("transpose", "type=f32");
  long errors = 0;
  for (const auto& [rows, cols] : {std::pair{2048L, 2048L}, {1001L, 777L}, {100000L, 3L}}) {
    const long wrong = count_errors(transpose, rows, cols, stream);
    const warptune::Answer answer = database.lookup("transpose", {rows, cols});
    const std::string tuned_at(answer.match() == WARPTUNE_MATCH_DEFAULT ? "no size" : answer.source_size());
    std::printf("%ld x %ld: %ld wrong elements; tuned at %s\n", rows, cols, wrong, tuned_at.c_str());
    errors += wrong;
  }
  check(cudaStreamDestroy(stream));
  return errors == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
