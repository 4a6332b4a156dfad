#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "tuner/process/channel.hpp"

// This folder starts warptune's helper programs, which are the worker and the compiler, and talks to them.
//
// - A ChildProcess runs one helper. The helper calls connect_to_parent, and ends when its parent does.
// - A Channel carries whole messages between the two, and a StopCondition ends a wait for one.
// - `encode` and `decode` (wire.hpp) turn structs into versioned messages and back.
//
// A ChildProcess or a Channel is for one thread at a time.

namespace warptune {

/// How a child ended.
struct ChildExit {
  bool killed = false;      ///< Whether it got SIGKILL, which comes from outside and is not its fault.
  std::string description;  ///< The signal or the status, and what it wrote to stderr.
};

/// A helper program, in a process group of its own. Destroying this kills it and waits for it.
class ChildProcess {
 public:
  /// Throws Error if it cannot be started.
  explicit ChildProcess(const std::filesystem::path& program);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  Channel& channel() { return *channel_; }

  /// Returns the processor time that it has used.
  double cpu_s() const;

  /// Kills the child if it is still running, and returns how it ended. Call it at most once.
  ChildExit reap();

 private:
  std::optional<Channel> channel_;
  FileDescriptor stderr_file_;
  pid_t pid_ = 0;
};

/// Returns a helper's path: the environment variable `variable` if that is set, else libexec/warptune/`name`.
std::filesystem::path helper_program(const std::string& name, const char* variable);

/// Returns how many processors this process may use, by its affinity and its control group's quota.
int usable_processors();

/// Creates a file in memory.
FileDescriptor memory_file(const char* name);

}  // namespace warptune
