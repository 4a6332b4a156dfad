#include "tuner/process/child_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/memfd.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "db/base/error.hpp"
#include "db/base/locations.hpp"
#include "db/base/precondition.hpp"
#include "db/base/words.hpp"

namespace warptune {

namespace {

/// Duplicates a descriptor to a number above those that a child's stdio and channel get, so that setting
/// those up cannot close it.
FileDescriptor moved_above_reserved(const FileDescriptor& low) {
  return FileDescriptor(fcntl(low.get(), F_DUPFD_CLOEXEC, parent_descriptor + 1));
}

int spawn_helper(pid_t& pid, std::string program, int socket, int stderr_file) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // A kernel's printf must not end up in our JSON.
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, stderr_file, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, parent_descriptor);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const std::array<char*, 2> words{program.data(), nullptr};
  const int error = posix_spawn(&pid, program.c_str(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int kill_and_wait(pid_t pid) {
  kill(-pid, SIGKILL);
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

// The wheel supports glibc 2.17, which has no wrapper for this system call.
FileDescriptor memory_file(const char* name) {
  return FileDescriptor(static_cast<int>(syscall(SYS_memfd_create, name, MFD_CLOEXEC)));
}

ChildProcess::ChildProcess(const std::filesystem::path& program) {
  std::array<int, 2> ends{-1, -1};
  int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
  if (error == 0) {
    channel_.emplace(FileDescriptor(ends[0]));
    const FileDescriptor theirs = moved_above_reserved(FileDescriptor(ends[1]));
    stderr_file_ = moved_above_reserved(memory_file("warptune-stderr"));
    error = spawn_helper(pid_, program, theirs.get(), stderr_file_.get());
  }
  if (error != 0) throw Error(fmt::format("cannot start {}: {}", program.string(), std::strerror(error)));
}

ChildProcess::~ChildProcess() {
  if (pid_ != 0) kill_and_wait(pid_);
}

double ChildProcess::cpu_s() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &used) != 0) return 0;
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) * 1e-9;
}

ChildExit ChildProcess::reap() {
  precondition(pid_ != 0, "the child has not been reaped yet");
  const int status = kill_and_wait(std::exchange(pid_, 0));
  ChildExit ending;
  ending.killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  ending.description = WIFSIGNALED(status)
                           ? fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                           : fmt::format("exit status {}", WEXITSTATUS(status));
  std::string text(600, '\0');
  text.resize(std::max<ssize_t>(0, pread(stderr_file_.get(), text.data(), text.size(), 0)));
  if (!trimmed(text).empty()) ending.description.append(": ").append(trimmed(text));
  return ending;
}

std::filesystem::path helper_program(const std::string& name, const char* variable) {
  if (const auto chosen = environment_variable(variable)) return *chosen;
  if (const auto installed = installed_file("libexec/warptune/" + name)) return *installed;
  throw Error(fmt::format("libexec/warptune/{} is missing from this installation; set {} to its path", name,
                          variable));
}

int usable_processors() {
  cpu_set_t allowed;
  int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                  ? CPU_COUNT(&allowed)
                  : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  // A container is often given a quota, and sees all of its host's processors.
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    count = static_cast<int>(std::min<std::int64_t>(count, (quota + period - 1) / period));
  }
  return std::max(count, 1);
}

}  // namespace warptune
