#include "tuner/process/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "db/base/error.hpp"

namespace warptune {

Transfer Channel::transfer(char* bytes, std::size_t count, bool sending, const StopCondition& should_stop) {
  constexpr int poll_ms = 20;
  while (count > 0) {
    const ssize_t moved = sending ? ::send(socket_.get(), bytes, count, MSG_DONTWAIT | MSG_NOSIGNAL)
                                  : ::recv(socket_.get(), bytes, count, MSG_DONTWAIT);
    if (moved > 0) {
      bytes += moved;
      count -= moved;
      continue;
    }
    if (moved == 0 || (errno != EAGAIN && errno != EINTR)) return Transfer::Closed;
    pollfd watched{socket_.get(), static_cast<short>(sending ? POLLOUT : POLLIN), 0};
    // Data that has arrived is read even after the deadline, because this process may be the one that was
    // delayed.
    if (poll(&watched, 1, should_stop ? poll_ms : -1) <= 0 && should_stop && should_stop())
      return Transfer::Stopped;
  }
  return Transfer::Done;
}

Transfer Channel::send(std::string_view message, const StopCondition& should_stop) {
  const std::uint64_t size = message.size();
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  frame += message;
  return transfer(frame.data(), frame.size(), true, should_stop);
}

Transfer Channel::receive(std::string& message, const StopCondition& should_stop) {
  constexpr std::uint64_t largest_message = std::uint64_t{1} << 31;
  std::uint64_t size = 0;
  const Transfer header = transfer(reinterpret_cast<char*>(&size), sizeof size, false, should_stop);
  if (header != Transfer::Done) return header;
  if (size > largest_message) return Transfer::Closed;
  message.resize(size);
  return transfer(message.data(), message.size(), false, should_stop);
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
