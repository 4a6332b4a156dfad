#include "tuner/backend/mpi/backend_server.hpp"

#include <algorithm>

#include "db/spec/format/stored_spec.hpp"
#include "tuner/backend/local/local_backend.hpp"
#include "tuner/backend/mpi/rank_messages.hpp"

namespace warptune {

namespace {

class BackendServer {
 public:
  BackendServer(Cluster& cluster, const BackendFactory& make, const InterruptCheck& interrupted)
      : cluster_(cluster),
        make_([&] { return make([&] { return cluster.has_left(0) || interrupted(); }); }) {}

  void run() {
    // A thread cannot wait on the evaluator and the network at once, so it polls a busy evaluator often.
    constexpr double busy_poll_s = 0.002;
    constexpr double idle_poll_s = 1;
    // The GPU starts while rank 0 reads the specs. If that fails, the first request meets the failure again.
    replying_errors([&] { backend(); });
    while (!cluster_.has_left(0)) {
      const std::optional<std::string> bytes = cluster_.receive(0, in_flight_ == 0 ? idle_poll_s : 0);
      if (bytes && !bytes->empty()) {
        replying_errors([&] { dispatch(decode<RankRequest>(*bytes)); });
      } else if (in_flight_ != 0) {
        replying_errors([&] { send_results(evaluator_->collect(busy_poll_s)); });
      }
    }
  }

 private:
  template <class Work>
  void replying_errors(const Work& work) {
    RankError fault;
    try {
      return work();
    } catch (const Interrupted&) {
      fault.kind = RankError::Kind::Interrupted;
    } catch (const InputError& error) {
      fault = {RankError::Kind::Input, error.what()};
    } catch (const std::exception& error) {
      fault = {RankError::Kind::Machine, error.what()};
    }
    failed_ = true;
    in_flight_ = 0;
    reply(fault);
  }

  GpuBackend& backend() {
    if (backend_ == nullptr) backend_ = make_();
    return *backend_;
  }

  void reply(RankReply::Body body) {
    RankReply message{epoch_, std::move(body)};
    if (evaluator_ != nullptr) {
      message.conditions = evaluator_->conditions();
      message.reference_s = evaluator_->reference_s();
    }
    if (backend_ != nullptr) message.lock_wait_s = backend_->lock_wait_s();
    cluster_.send(0, encode(message));
  }

  void send_results(std::vector<Result> results) {
    in_flight_ -= results.size();
    if (!results.empty()) reply(std::move(results));
  }

  void dispatch(const RankRequest& request) {
    if (request.epoch != epoch_) {
      epoch_ = request.epoch;
      const bool unfinished = in_flight_ != 0 || failed_;
      in_flight_ = 0;
      failed_ = false;
      if (unfinished && evaluator_ != nullptr) evaluator_->cancel();
    }
    if (!failed_) std::visit([&](const auto& body) { handle(body); }, request.body);
  }

  void handle(const rank_request::Info& /*request*/) { reply(backend().info()); }
  void handle(const rank_request::FreeBytes& /*request*/) { reply(backend().free_bytes()); }

  void handle(const rank_request::Open& request) {
    evaluator_.reset();
    Spec spec = from_stored(request.spec);
    spec.location = request.spec_location;
    evaluator_ =
        backend().open({std::make_shared<const Spec>(std::move(spec)), request.problem, request.settings});
    // The second half keeps the compilers busy while messages travel.
    reply(static_cast<std::int64_t>(2 * evaluator_->capacity()));
  }

  void handle(const rank_request::Submit& request) {
    evaluator_->submit(request.config);
    ++in_flight_;
  }

  void handle(const rank_request::Close& /*request*/) { evaluator_.reset(); }
  void handle(const rank_request::Cancel& /*request*/) {}  // Starting the epoch has done it.
  void handle(const rank_request::NoteBest& request) { evaluator_->note_best(request.time_us); }
  void handle(const FinalsRequest& request) { reply(evaluator_->answer(request)); }

  Cluster& cluster_;
  std::function<std::unique_ptr<GpuBackend>()> make_;
  std::unique_ptr<GpuBackend> backend_;
  std::unique_ptr<TaskEvaluator> evaluator_;
  std::uint64_t epoch_ = 0;
  std::size_t in_flight_ = 0;
  bool failed_ = false;  ///< Whether this epoch has failed. Its other requests are then ignored.
};

}  // namespace

void serve_backend(Cluster& cluster, const BackendFactory& make, const InterruptCheck& interrupted) {
  BackendServer(cluster, make, interrupted).run();
}

int device_for(const RankPlacement& placement) {
  // Listing the GPUs starts a worker, which the first rank of a machine can spare itself.
  return placement.local_rank == 0 ? 0 : placement.local_rank % static_cast<int>(list_devices().size());
}

int processors_for(const RankPlacement& placement, int processors) {
  return std::max(processors / placement.processor_sharers, 1);
}

}  // namespace warptune
