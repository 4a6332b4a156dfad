#include "tests/device/opened_device.hpp"

#include "tests/support/places.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune::testing {

Image compiled_for(int arch, Program program) {
  program.arch = arch;
  CompilePool pool(1, CompilePool::default_limit_s, CompileCache(build_dir() / "test-cache/cubins", 1 << 30));
  const Compiled compiled = pool.compile(std::move(program)).get();
  if (!compiled.image) throw Error(compiled.log);
  return *compiled.image;
}

OpenedDevice::OpenedDevice(std::unique_ptr<Platform> chosen, const Program& program)
    : platform(std::move(chosen)), info(platform->devices().front()), device(platform->open(info.ordinal)) {
  image = info.loads_source ? Image{.source = program} : compiled_for(info.gpu.arch, program);
  module = device->load(image);
}

}  // namespace warptune::testing
