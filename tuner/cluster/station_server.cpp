#include "tuner/cluster/station_server.hpp"

#include <algorithm>

#include "db/spec/format/stored_spec.hpp"
#include "tuner/cluster/messages.hpp"
#include "tuner/tuning/devices.hpp"

namespace warptune {

namespace {

class StationServer {
 public:
  StationServer(Cluster& cluster, const StationMaker& make, const InterruptCheck& interrupted)
      : cluster_(cluster),
        make_([&] { return make([&] { return cluster.has_left(0) || interrupted(); }); }) {}

  void run() {
    // There is no waiting on the rig and the network at once, so a busy rig is waited on in short spells.
    constexpr double busy_glance_s = 0.002;
    constexpr double idle_glance_s = 1;
    // The GPU starts while rank 0 reads the specs. If that fails, the first order meets the failure again.
    reporting_faults([&] { station(); });
    while (!cluster_.has_left(0)) {
      const std::optional<std::string> bytes = cluster_.receive(0, in_flight_ == 0 ? idle_glance_s : 0);
      if (bytes && !bytes->empty()) {
        reporting_faults([&] { take(decode<Order>(*bytes)); });
      } else if (in_flight_ != 0) {
        reporting_faults([&] { pass_on(rig_->collect(busy_glance_s)); });
      }
    }
  }

 private:
  template <class Work>
  void reporting_faults(const Work& work) {
    RankFault fault;
    try {
      return work();
    } catch (const Interrupted&) {
      fault.kind = RankFault::Kind::Interrupted;
    } catch (const InputError& error) {
      fault = {RankFault::Kind::Input, error.what()};
    } catch (const std::exception& error) {
      fault = {RankFault::Kind::Machine, error.what()};
    }
    failed_ = true;
    in_flight_ = 0;
    report(fault);
  }

  Station& station() {
    if (station_ == nullptr) station_ = make_();
    return *station_;
  }

  void report(RankReport::Body body) { cluster_.send(0, encode(RankReport{round_, std::move(body)})); }

  void pass_on(std::vector<Result> results) {
    in_flight_ -= results.size();
    if (!results.empty()) report(std::move(results));
  }

  void take(const Order& order) {
    if (order.round != round_) {
      round_ = order.round;
      const bool unfinished = in_flight_ != 0 || failed_;
      in_flight_ = 0;
      failed_ = false;
      if (unfinished && rig_ != nullptr) rig_->cancel();
    }
    if (!failed_) std::visit([&](const auto& body) { obey(body); }, order.body);
  }

  void obey(const order::Info& /*order*/) { report(station().info()); }
  void obey(const order::FreeBytes& /*order*/) { report(station().free_bytes()); }

  void obey(const order::Open& order) {
    rig_.reset();
    Spec spec = from_stored(order.spec);
    spec.location = order.location;
    rig_ = station().open({std::make_shared<const Spec>(std::move(spec)), order.problem, order.cache,
                           order.objective, order.seed, order.compare, order.timeout_s});
    report(static_cast<std::int64_t>(rig_->capacity()));
  }

  void obey(const order::Submit& order) {
    rig_->submit(order.config);
    ++in_flight_;
  }

  void obey(const order::Close& /*order*/) { rig_.reset(); }
  void obey(const order::Cancel& /*order*/) {}  // The new round has done it.
  void obey(const order::NoteBest& order) { rig_->note_best(order.time_us); }
  void obey(const order::Verify& order) { report(rig_->verify(order.configs, order.problem)); }
  void obey(const order::Sample& order) { report(rig_->sample(order.configs, order.rounds)); }
  void obey(const order::Energy& order) { report(rig_->energy_j(order.config)); }
  void obey(const order::Conditions& /*order*/) { report(rig_->conditions()); }

  Cluster& cluster_;
  std::function<std::unique_ptr<Station>()> make_;
  std::unique_ptr<Station> station_;
  std::unique_ptr<Rig> rig_;
  std::uint64_t round_ = 0;
  std::size_t in_flight_ = 0;
  bool failed_ = false;  ///< In this round, whose other orders are then passed over.
};

}  // namespace

void serve_station(Cluster& cluster, const StationMaker& make, const InterruptCheck& interrupted) {
  StationServer(cluster, make, interrupted).run();
}

int device_for(const Seat& seat) {
  // Listing the GPUs starts a worker, which the first rank of a machine can spare itself.
  return seat.local_rank == 0 ? 0 : seat.local_rank % static_cast<int>(list_devices().size());
}

int processors_for(const Seat& seat, int processors) {
  return std::max(processors / seat.processor_sharers, 1);
}

}  // namespace warptune
