// Compares the host time of one launch through the launch library with that of cuLaunchKernel on the same
// kernel. Batches of the two alternate, so that any drift in the driver's own cost affects both equally.
#include <fmt/core.h>

#include <chrono>
#include <warptune/launch.hpp>

#include "db/lookup/catalog.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/driver/driver.hpp"

namespace warptune {
namespace {

constexpr std::int64_t side = 64;
constexpr const char* variant = "VARIANT=tiled";
// A batch must not fill the driver's queue, or the benchmark would time the GPU instead of the host.
constexpr int launches_in_a_batch = 200;
constexpr int batches = 500;

double batch_us(const Driver& driver, CUstream stream, const auto& launch) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches_in_a_batch; ++i) launch();
  const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
  driver.check(driver.cuStreamSynchronize(stream), "running the kernels");
  return elapsed.count() / launches_in_a_batch;
}

CUfunction load_by_hand(const Driver& driver, const Choice& choice) {
  const Program program = make_program(choice.version->spec, choice.scope(), choice.job, choice.gpu.arch);
  const Image image = CompilePool(1).compile(program).get().image.value();
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  const std::string& name = image.kernels.at(choice.job.timed.at(0).kernel).lowered_name;
  driver.check(driver.cuModuleLoadData(&module, image.cubin.data()), "loading the kernel");
  driver.check(driver.cuModuleGetFunction(&function, module, name.c_str()), "finding the kernel");
  return function;
}

void measure() {
  const Driver driver;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  driver.check(driver.cuDevicePrimaryCtxRetain(&context, 0), "creating a context");
  driver.check(driver.cuCtxSetCurrent(context), "entering it");
  driver.check(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "creating a stream");
  std::array<float*, 2> arrays{};
  for (float*& array : arrays) {
    CUdeviceptr address = 0;
    driver.check(driver.cuMemAlloc(&address, side * side * sizeof(float)), "allocating");
    array = reinterpret_cast<float*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  Choice choice = Catalog(open_for_reading(database_paths("")))
                      .choose({.kernel = "transpose",
                               .dimensions = {side, side},
                               .device = driver.gpu(0),
                               .pins = parse_bindings(variant)});
  CUfunction function = load_by_hand(driver, choice);
  Step& step = choice.job.timed.at(0);
  std::vector<void*> arguments;
  for (Operand& operand : step.operands) {
    auto* scalar = std::get_if<ScalarOperand>(&operand);
    arguments.push_back(scalar != nullptr ? static_cast<void*>(scalar->bytes.data())
                                          : static_cast<void*>(&arrays.at(std::get<std::size_t>(operand))));
  }
  const auto bare = [&] {
    driver.check(driver.cuLaunchKernel(function, step.grid[0], step.grid[1], step.grid[2], step.block[0],
                                       step.block[1], step.block[2], step.shared_bytes, stream,
                                       arguments.data(), nullptr),
                 "launching");
  };

  Request request("transpose");
  request.where = variant;
  Launcher launcher(request);
  const auto through_library = [&] {
    launcher.launch({side, side}, {{"out", arrays[0]}, {"in", arrays[1]}}, stream);
  };

  bare();
  through_library();
  std::vector<double> bare_us;
  std::vector<double> library_us;
  for (int batch = 0; batch < batches; ++batch) {
    bare_us.push_back(batch_us(driver, stream, bare));
    library_us.push_back(batch_us(driver, stream, through_library));
  }
  const double base = summarize(bare_us).median_us;
  const double ours = summarize(library_us).median_us;
  fmt::print(
      "{}, median host time of a launch\ncuLaunchKernel   {:.3f} µs\nwarptune_launch  {:.3f} µs\n"
      "overhead         {:.3f} µs (target: under 1)\n",
      choice.gpu.name, base, ours, ours - base);
}

}  // namespace
}  // namespace warptune

int main() try {
  warptune::measure();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
