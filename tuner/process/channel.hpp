#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tuner/process/file_descriptor.hpp"

namespace warptune {

/// How a send or a receive ended: complete, with the other end closed, or by its StopCondition.
enum class Transfer { Done, Closed, Stopped };

/// Returns true to end a transfer early. It is called about 50 times per second while one waits, and may
/// throw.
using StopCondition = std::function<bool()>;

/// One end of a socket that carries whole messages. It cannot be used again after any result but Done.
class Channel {
 public:
  explicit Channel(FileDescriptor socket) : socket_(std::move(socket)) {}

  Transfer send(std::string_view message, const StopCondition& should_stop = {});
  Transfer receive(std::string& message, const StopCondition& should_stop = {});

 private:
  FileDescriptor socket_;
};

/// The descriptor on which a helper program finds its channel.
inline constexpr int parent_descriptor = 3;

/// Returns a helper program's channel to its parent. From then on, the helper is killed as soon as the other
/// end closes, and it ignores SIGINT and SIGTERM. Throws Error if the program was not started by a
/// ChildProcess.
Channel connect_to_parent();

}  // namespace warptune
