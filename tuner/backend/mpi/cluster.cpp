#include "tuner/backend/mpi/cluster.hpp"

#include <algorithm>
#include <future>

#include "db/base/precondition.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

constexpr std::string_view heartbeat = ".";
constexpr double heartbeats_per_timeout = 30;

}  // namespace

Cluster::Cluster(const std::function<std::unique_ptr<Network>()>& open, double timeout_s)
    : timeout_s_(timeout_s) {
  std::promise<void> opening;
  std::future<void> opened = opening.get_future();
  poller_ = std::thread([this, &open, opening = std::move(opening)]() mutable {
    const std::unique_ptr<Network> network = open();
    placement_ = network->placement();
    for (int rank = 0; rank < placement_.ranks; ++rank) peers_.emplace_back();
    opening.set_value();
    poll_network(*network);
  });
  opened.wait();
}

Cluster::~Cluster() {
  for (int peer = 0; peer < peer_count(); ++peer) outbox_.push({first_peer() + peer, ""});
  poller_.join();
}

void Cluster::send(int rank, std::string bytes) {
  precondition(bytes.size() > heartbeat.size(), "a message is longer than a heartbeat");
  outbox_.push({rank, std::move(bytes)});
}

std::optional<std::string> Cluster::receive(int rank, double wait_s) {
  BlockingQueue<std::string>& inbox = peers_[static_cast<std::size_t>(rank)].inbox;
  std::optional<std::string> bytes = inbox.pop(wait_s);
  if (bytes && bytes->empty()) inbox.push("");
  return bytes;
}

void Cluster::deliver(Network::Message message) {
  Peer& peer = peers_[static_cast<std::size_t>(message.rank)];
  peer.silence_s = 0;
  if (peer.left || message.bytes == heartbeat) return;
  peer.left = message.bytes.empty();
  peer.inbox.push(std::move(message.bytes));
}

void Cluster::count_silence(double passed_s) {
  for (int rank = 1; rank < placement_.ranks; ++rank) {
    Peer& peer = peers_[static_cast<std::size_t>(rank)];
    // The limit keeps a pause of this process too, as in a suspended batch job, from counting as silence.
    peer.silence_s += std::min(passed_s, timeout_s_ / heartbeats_per_timeout);
    if (peer.left || peer.silence_s < timeout_s_) continue;
    peer.silent = true;
    deliver({rank, ""});
  }
}

bool Cluster::any_peer(bool (*test)(const Peer&)) const {
  return std::any_of(peers_.begin() + first_peer(), peers_.begin() + first_peer() + peer_count(), test);
}

void Cluster::poll_network(Network& network) {
  // The longer the network has been quiet, the less often it is polled.
  constexpr double min_sleep_s = 0.0002;
  constexpr double max_sleep_s = 0.005;
  double active_s = steady_s();
  double ticked_s = active_s;
  // A goodbye is an empty message, and the last one that a rank sends. So no message is under way at the end.
  int goodbyes_to_send = peer_count();
  const auto abandoning = [&] { return any_peer([](const Peer& peer) { return peer.silent.load(); }); };
  while ((network.sending() && !abandoning()) || goodbyes_to_send > 0 ||
         any_peer([](const Peer& peer) { return !peer.left; })) {
    const double sleep_s = std::clamp((steady_s() - active_s) / 8, min_sleep_s, max_sleep_s);
    for (auto message = outbox_.pop(sleep_s); message; message = outbox_.pop(0)) {
      if (message->bytes.empty()) --goodbyes_to_send;
      network.send(std::move(*message));
      active_s = steady_s();
    }
    while (std::optional<Network::Message> message = network.receive()) {
      if (message->bytes != heartbeat) active_s = steady_s();
      deliver(std::move(*message));
    }
    if (const double passed_s = steady_s() - ticked_s; passed_s >= timeout_s_ / heartbeats_per_timeout) {
      ticked_s += passed_s;
      if (placement_.rank == 0) count_silence(passed_s);
      if (placement_.rank != 0 && goodbyes_to_send > 0) network.send({0, std::string(heartbeat)});
    }
  }
  if (abandoning()) network.abandon();
}

}  // namespace warptune
