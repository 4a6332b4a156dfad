#include <malloc.h>
#include <sys/resource.h>

#include <cstdio>

#include "tuner/compile/nvrtc/nvrtc_compile.hpp"
#include "tuner/process/channel.hpp"

namespace warptune {
namespace {

/// NVRTC frees tens of megabytes after each program. Keeping them saves the page faults that are otherwise a
/// third of a small compile.
void keep_freed_memory() {
  constexpr int mib = 1 << 20;
  mallopt(M_TOP_PAD, 64 * mib);
  mallopt(M_TRIM_THRESHOLD, 512 * mib);
  mallopt(M_MMAP_THRESHOLD, 32 * mib);
}

void serve_compiles() {
  Channel parent = connect_to_parent();
  keep_freed_memory();
  // Compiles run at a lower priority, so that they do not delay the thread that feeds the GPU.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);

  std::optional<Nvrtc> nvrtc;
  try {
    parent.send(encode<CompilerMessage>(describe_compiler(nvrtc.emplace())));
  } catch (const Error& error) {
    parent.send(encode<CompilerMessage>(CompilerInfo{error.what()}));
    return;
  }
  for (std::string request; parent.receive(request) == Transfer::Done;) {
    parent.send(encode<CompilerMessage>(
        compile_program(*nvrtc, std::get<CompileRequest>(decode<CompilerMessage>(request)))));
  }
}

}  // namespace
}  // namespace warptune

int main() {
  try {
    warptune::serve_compiles();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
