#include "tuner/cluster/cluster.hpp"

#include <algorithm>
#include <future>

#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

constexpr std::string_view sign_of_life = ".";
constexpr double signs_in_patience = 30;

}  // namespace

Cluster::Cluster(const std::function<std::unique_ptr<Network>()>& open, double patience_s)
    : patience_s_(patience_s) {
  std::promise<void> opening;
  std::future<void> opened = opening.get_future();
  carrier_ = std::thread([this, &open, opening = std::move(opening)]() mutable {
    const std::unique_ptr<Network> network = open();
    seat_ = network->seat();
    for (int rank = 0; rank < seat_.ranks; ++rank) peers_.emplace_back();
    opening.set_value();
    carry(*network);
  });
  opened.wait();
}

Cluster::~Cluster() {
  for (int peer = 0; peer < peer_count(); ++peer) outbox_.post({first_peer() + peer, ""});
  carrier_.join();
}

void Cluster::send(int rank, std::string bytes) { outbox_.post({rank, std::move(bytes)}); }

std::optional<std::string> Cluster::receive(int rank, double wait_s) {
  Mailbox<std::string>& inbox = peers_[static_cast<std::size_t>(rank)].inbox;
  std::optional<std::string> bytes = inbox.take(wait_s);
  if (bytes && bytes->empty()) inbox.post("");
  return bytes;
}

void Cluster::deliver(Network::Message message) {
  Peer& peer = peers_[static_cast<std::size_t>(message.rank)];
  peer.unheard_s = 0;
  if (peer.left || message.bytes == sign_of_life) return;
  peer.left = message.bytes.empty();
  peer.inbox.post(std::move(message.bytes));
}

void Cluster::count_silence(double passed_s) {
  for (int rank = 1; rank < seat_.ranks; ++rank) {
    Peer& peer = peers_[static_cast<std::size_t>(rank)];
    // Time in which this process did not run either, as in a suspended job, hardly counts.
    peer.unheard_s += std::min(passed_s, patience_s_ / signs_in_patience);
    if (peer.left || peer.unheard_s < patience_s_) continue;
    peer.silent = true;
    deliver({rank, ""});
  }
}

bool Cluster::any_peer(bool (*test)(const Peer&)) const {
  return std::any_of(peers_.begin() + first_peer(), peers_.begin() + first_peer() + peer_count(), test);
}

void Cluster::carry(Network& network) {
  // The longer it has been quiet, the less a late look matters.
  constexpr double shortest_nap_s = 0.0002;
  constexpr double longest_nap_s = 0.005;
  double active_s = steady_s();
  double ticked_s = active_s;
  // A farewell is an empty message, and the last one in its direction. So none is under way at the end.
  int farewells_to_send = peer_count();
  const auto abandoning = [&] { return any_peer([](const Peer& peer) { return peer.silent.load(); }); };
  while ((network.sending() && !abandoning()) || farewells_to_send > 0 ||
         any_peer([](const Peer& peer) { return !peer.left; })) {
    const double nap_s = std::clamp((steady_s() - active_s) / 8, shortest_nap_s, longest_nap_s);
    for (auto message = outbox_.take(nap_s); message; message = outbox_.take(0)) {
      if (message->bytes.empty()) --farewells_to_send;
      network.send(std::move(*message));
      active_s = steady_s();
    }
    while (std::optional<Network::Message> message = network.receive()) {
      if (message->bytes != sign_of_life) active_s = steady_s();
      deliver(std::move(*message));
    }
    if (const double passed_s = steady_s() - ticked_s; passed_s >= patience_s_ / signs_in_patience) {
      ticked_s += passed_s;
      if (seat_.rank == 0) count_silence(passed_s);
      if (seat_.rank != 0 && farewells_to_send > 0) network.send({0, std::string(sign_of_life)});
    }
  }
  if (abandoning()) network.abandon();
}

}  // namespace warptune
