#pragma once

#include <optional>
#include <string>

namespace warptune {

/// Which rank a process is, and what it shares with other ranks.
struct RankPlacement {
  int rank = 0;
  int ranks = 1;
  int local_rank = 0;         ///< Its index among the ranks of its machine.
  int processor_sharers = 1;  ///< The ranks that may run on its processors, itself included.
};

/// Carries messages between ranks, in order for each pair. No call waits for a peer, and messages move only
/// during calls. One thread creates, uses and destroys it. A failure of the network ends all ranks.
class Network {
 public:
  struct Message {
    int rank = 0;  ///< The receiver or the sender.
    std::string bytes;
  };

  virtual ~Network() = default;

  virtual RankPlacement placement() const = 0;
  virtual void send(Message message) = 0;
  virtual std::optional<Message> receive() = 0;

  /// Returns whether a message is still waiting to be sent.
  virtual bool sending() = 0;

  /// After this call, the destructor does not wait for the other ranks. The process must then exit with a
  /// failure, so that the launcher ends them.
  virtual void abandon() = 0;
};

}  // namespace warptune

/// The one function that the MPI module exports. It waits for all ranks. The caller owns the result.
extern "C" __attribute__((visibility("default"))) warptune::Network* warptune_open_network();
