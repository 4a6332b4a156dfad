#include "tuner/worker/gpu_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "db/base/locations.hpp"

namespace warptune {

GpuLock::GpuLock(const std::string& uuid, std::function<void()> on_wait) : on_wait_(std::move(on_wait)) {
  // TMPDIR is not used, because it differs between users and between jobs.
  const std::string path =
      environment_variable("WARPTUNE_LOCK_DIR").value_or("/tmp") + "/warptune-" + uuid + ".lock";
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  file_ = FileDescriptor(open(path.c_str(), flags | O_CREAT | O_EXCL, 0444));
  if (file_) {
    fchmod(file_.get(), 0444);
  } else {
    // In a sticky folder, O_CREAT on another user's file is refused.
    file_ = FileDescriptor(open(path.c_str(), flags));
  }
}

void GpuLock::lock() {
  if (!file_ || flock(file_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  on_wait_();
  while (flock(file_.get(), LOCK_EX) != 0 && errno == EINTR) {
  }
}

void GpuLock::unlock() {
  if (file_) flock(file_.get(), LOCK_UN);
}

}  // namespace warptune
