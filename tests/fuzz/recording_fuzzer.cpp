// What `import` reads: Kernel Tuner caches, T4, wisdom and our own JSON, in any encoding, gzipped or not.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "db/base/error.hpp"
#include "db/formats/import/import.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const int file = memfd_create("recording", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  try {
    const std::string path = "/proc/self/fd/" + std::to_string(file);
    for (const warptune::RunRecord& record : warptune::read_recording(path).runs) {
      // A time of zero, below zero or NaN must never win.
      if (!record.finalists.empty() && !record.finalists.front().timing.valid()) std::abort();
    }
    // This also reads the specs in an export, and gives its values their types.
    warptune::read_imports({&path, 1}, {});
    return 0;
  } catch (const warptune::InputError&) {
    return 0;
  }
}
