#pragma once

#include <optional>
#include <string>

namespace warptune {

/// Where a process stands in its job.
struct Seat {
  int rank = 0;
  int ranks = 1;
  int local_rank = 0;         ///< Among those on its machine.
  int processor_sharers = 1;  ///< Ranks, itself included, that may run on its processors.
};

/// Messages between ranks, in order for each pair. No call waits for a peer, and nothing moves between calls.
/// It is made, used and destroyed on one thread. A failure of the network ends the whole job.
class Network {
 public:
  struct Message {
    int rank = 0;  ///< The other end.
    std::string bytes;
  };

  virtual ~Network() = default;

  virtual Seat seat() const = 0;
  virtual void send(Message message) = 0;
  virtual std::optional<Message> receive() = 0;

  /// Whether some message has yet to leave.
  virtual bool sending() = 0;

  /// Destroying it will not wait for the other ranks. The process must then exit with a failure, so that the
  /// launcher ends them.
  virtual void abandon() = 0;
};

}  // namespace warptune

/// What the MPI module exports. It waits for all ranks. The caller owns the result.
extern "C" __attribute__((visibility("default"))) warptune::Network* warptune_open_network();
