#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <thread>

#include "tuner/cluster/network.hpp"
#include "tuner/tuning/mailbox.hpp"

namespace warptune {

/// This process's membership of a job, in which rank 0 talks with each of the others. Safe to share between
/// threads. MPI's own waits spin, so a thread looks at the network and sleeps in between.
class Cluster {
 public:
  /// `open` is called on that thread. To rank 0, a rank that gives no sign of life for `patience_s` has left.
  explicit Cluster(const std::function<std::unique_ptr<Network>()>& open, double patience_s = 30);

  /// Tells the peers that this rank leaves, and waits until they have said the same.
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  const Seat& seat() const { return seat_; }

  /// Returns at once. `bytes` are more than one.
  void send(int rank, std::string bytes);

  /// The next message from `rank`, waiting up to `wait_s` for it. It is empty if that rank has left.
  std::optional<std::string> receive(int rank, double wait_s);

  /// Whether `rank` has left, even if messages from it remain.
  bool has_left(int rank) const { return peers_[static_cast<std::size_t>(rank)].left; }

  /// Whether it left by falling silent, as a frozen machine does.
  bool fell_silent(int rank) const { return peers_[static_cast<std::size_t>(rank)].silent; }

 private:
  struct Peer {
    Mailbox<std::string> inbox;
    std::atomic<bool> left = false;
    std::atomic<bool> silent = false;
    double unheard_s = 0;
  };

  void carry(Network& network);
  void deliver(Network::Message message);
  void count_silence(double passed_s);
  bool any_peer(bool (*test)(const Peer&)) const;
  int first_peer() const { return seat_.rank == 0 ? 1 : 0; }
  int peer_count() const { return seat_.rank == 0 ? seat_.ranks - 1 : 1; }

  Seat seat_;
  double patience_s_;
  std::deque<Peer> peers_;  ///< By rank.
  Mailbox<Network::Message> outbox_;
  std::thread carrier_;
};

/// Joins the job if mpirun or srun started this process as one of several; else null, without loading MPI.
/// Throws Error if that needs a module that is missing, or an MPI that does not fit the launcher.
std::unique_ptr<Cluster> join_cluster();

}  // namespace warptune
