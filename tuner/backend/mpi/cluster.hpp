#pragma once

// Tuning on the GPUs of several MPI ranks. Rank 0 runs the search, and sees each other rank as a GpuBackend
// (remote_backend.hpp). Those ranks only serve its requests (backend_server.hpp). A Cluster carries the
// messages over a Network, which is the only code that links MPI and is loaded when it is needed (module/).

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <thread>

#include "tuner/backend/mpi/network.hpp"
#include "tuner/process/blocking_queue.hpp"

namespace warptune {

/// This process's connection to the other ranks: rank 0 talks with each of the others. Any thread may use it.
/// MPI's own waits keep a processor busy, so a background thread polls the network and sleeps in between.
class Cluster {
 public:
  /// `open` is called on the background thread. Rank 0 gives up on a rank that sends no heartbeat for
  /// `timeout_s`.
  explicit Cluster(const std::function<std::unique_ptr<Network>()>& open, double timeout_s = 30);

  /// Tells the peers that this rank leaves, and waits until they have said the same.
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  const RankPlacement& placement() const { return placement_; }

  /// Returns at once. A message has at least two bytes, because shorter ones are heartbeats and goodbyes.
  void send(int rank, std::string bytes);

  /// Returns the next message from `rank`, and waits up to `wait_s` for it. It is empty if that rank has
  /// left.
  std::optional<std::string> receive(int rank, double wait_s);

  /// Returns whether `rank` has left, even if messages from it remain.
  bool has_left(int rank) const { return peers_[static_cast<std::size_t>(rank)].left; }

  /// Returns whether `rank` left by sending no more heartbeats, as a frozen machine does.
  bool fell_silent(int rank) const { return peers_[static_cast<std::size_t>(rank)].silent; }

 private:
  struct Peer {
    BlockingQueue<std::string> inbox;
    std::atomic<bool> left = false;
    std::atomic<bool> silent = false;
    double silence_s = 0;
  };

  void poll_network(Network& network);
  void deliver(Network::Message message);
  void count_silence(double passed_s);
  bool any_peer(bool (*test)(const Peer&)) const;
  int first_peer() const { return placement_.rank == 0 ? 1 : 0; }
  int peer_count() const { return placement_.rank == 0 ? placement_.ranks - 1 : 1; }

  RankPlacement placement_;
  double timeout_s_;
  std::deque<Peer> peers_;  ///< One per rank.
  BlockingQueue<Network::Message> outbox_;
  std::thread poller_;
};

/// Connects to the other ranks if mpirun or srun started this process as one of several. Otherwise returns
/// null, without loading MPI. Throws Error if that needs a module that is missing, or an MPI that does not
/// fit the launcher, or if this rank has joined before.
std::unique_ptr<Cluster> join_cluster();

}  // namespace warptune
