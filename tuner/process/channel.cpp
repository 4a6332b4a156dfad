#include "tuner/process/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <span>
#include <thread>

#include "db/base/error.hpp"

namespace warptune {

namespace {

/// Sends `bytes` if `Byte` is const. Otherwise it fills them with what it receives.
template <class Byte>
Transfer transfer(int socket, std::span<Byte> bytes, const StopCondition& should_stop) {
  constexpr int poll_ms = 20;
  constexpr bool sending = std::is_const_v<Byte>;
  while (!bytes.empty()) {
    ssize_t moved = 0;
    if constexpr (sending) {
      moved = ::send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    } else {
      moved = ::recv(socket, bytes.data(), bytes.size(), MSG_DONTWAIT);
    }
    if (moved > 0) {
      bytes = bytes.subspan(moved);
      continue;
    }
    if (moved == 0 || (errno != EAGAIN && errno != EINTR)) return Transfer::Closed;
    pollfd watched{socket, sending ? POLLOUT : POLLIN, 0};
    // Data that has arrived is read even after the deadline, because this process may be the one that was
    // delayed.
    if (poll(&watched, 1, should_stop ? poll_ms : -1) <= 0 && should_stop && should_stop())
      return Transfer::Stopped;
  }
  return Transfer::Done;
}

}  // namespace

Transfer Channel::send(std::string_view message, const StopCondition& should_stop) {
  // A short message goes out with its length, so that the peer wakes only once. A long one is not copied.
  constexpr std::size_t max_copied = 1 << 16;
  const std::uint64_t size = message.size();
  const std::size_t copied = std::min(message.size(), max_copied);
  std::string first(reinterpret_cast<const char*>(&size), sizeof size);
  first += message.substr(0, copied);
  const Transfer outcome = transfer(socket_.get(), std::span<const char>(first), should_stop);
  if (outcome != Transfer::Done) return outcome;
  return transfer(socket_.get(), std::span(message).subspan(copied), should_stop);
}

Transfer Channel::receive(std::string& message, const StopCondition& should_stop) {
  constexpr std::uint64_t largest_message = std::uint64_t{1} << 31;
  std::uint64_t size = 0;
  const Transfer header =
      transfer(socket_.get(), std::span(reinterpret_cast<char*>(&size), sizeof size), should_stop);
  if (header != Transfer::Done) return header;
  if (size > largest_message) return Transfer::Closed;
  message.resize(size);
  return transfer(socket_.get(), std::span(message), should_stop);
}

Channel connect_to_parent() {
  struct stat status{};
  if (fstat(parent_descriptor, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    throw Error("this program is a part of warptune, which starts it when it is needed");
  }
  fcntl(parent_descriptor, F_SETFD, FD_CLOEXEC);
  // A batch system signals every process of a job. Dying of that would be blamed on the candidate.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  // PR_SET_PDEATHSIG would fire when the parent's spawning thread ends, not when the parent does.
  std::thread([watched = fcntl(parent_descriptor, F_DUPFD_CLOEXEC, 0)] {
    pollfd hangup{watched, POLLRDHUP, 0};
    while (poll(&hangup, 1, -1) < 0) {
    }
    kill(getpgrp() == getpid() ? 0 : getpid(), SIGKILL);
  }).detach();
  return Channel(FileDescriptor(parent_descriptor));
}

}  // namespace warptune
