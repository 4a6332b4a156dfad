// What `import` reads: Kernel Tuner caches, T4 and our own JSON, in any encoding, gzipped or not.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "db/base/error.hpp"
#include "db/formats/import/recording.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const int file = memfd_create("recording", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  try {
    for (const warptune::RunRecord& record :
         warptune::read_recording("/proc/self/fd/" + std::to_string(file)).runs) {
      // A time of zero, below zero or NaN must never win.
      if (!record.finalists.empty() && !record.finalists.front().timing.valid()) std::abort();
    }
    return 0;
  } catch (const warptune::InputError&) {
    return 0;
  }
}
