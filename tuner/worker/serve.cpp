#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "db/base/precondition.hpp"
#include "tuner/process/channel.hpp"
#include "tuner/worker/gpu_lock.hpp"
#include "tuner/worker/request_handler.hpp"

namespace warptune {

namespace {

class WorkerServer {
 public:
  WorkerServer(Platform& platform, Channel& parent) : platform_(platform), parent_(parent) {}

  void run() {
    reply([&] { return DeviceList{devices_ = platform_.devices()}; });
    for (std::string message; parent_.receive(message) == Transfer::Done;) {
      std::visit([&](const auto& request) { reply([&] { return answer(request); }); },
                 decode<WorkerRequest>(message, "the tuner"));
    }
  }

 private:
  template <class Work>
  void reply(const Work& work) {
    using Message = WorkerReply<decltype(work())>;
    encode_heartbeat_ = [](Heartbeat beat) { return encode(Message(beat)); };
    Message reply;
    try {
      reply = work();
    } catch (const DeviceError& error) {
      // Many errors ruin the context without saying so. Waiting for the device once more reveals that.
      const bool fault =
          error.kind() == DeviceError::Kind::Fault || (handler_ && !handler_->device_is_usable());
      const WorkerFailure::Kind otherwise = error.kind() == DeviceError::Kind::OutOfMemory
                                                ? WorkerFailure::Kind::OutOfMemory
                                                : WorkerFailure::Kind::Refused;
      reply = WorkerFailure{fault ? WorkerFailure::Kind::Fault : otherwise, error.what()};
    } catch (const InputError& error) {
      reply = WorkerFailure{WorkerFailure::Kind::Input, error.what()};
    } catch (const std::exception& error) {
      reply = WorkerFailure{WorkerFailure::Kind::Machine, error.what()};
    }
    parent_.send(encode(reply));
  }

  void send_heartbeat(Heartbeat beat) { parent_.send(encode_heartbeat_(beat)); }

  /// Takes the GPU's lock. The tuner is told when a wait for it ends, because its budget stands still until
  /// then.
  std::unique_lock<GpuLock> lock_gpu() {
    std::unique_lock held(lock_.value());
    if (std::exchange(waited_, false)) send_heartbeat({WorkerPhase::Loading});
    return held;
  }

  bool answer(const request::Open& request) {
    const DeviceInfo& info = devices_.at(request.ordinal);
    lock_.emplace(info.uuid, [this] {
      waited_ = true;
      send_heartbeat({WorkerPhase::Waiting});
    });
    const auto gpu_lock = lock_gpu();
    handler_.emplace(platform_.open(request.ordinal), info.gpu,
                     [this](Heartbeat beat) { send_heartbeat(beat); });
    return true;
  }

  template <class Other>
  typename Other::Answer answer(const Other& request) {
    precondition(handler_.has_value(), "Open is the first request");
    const auto gpu_lock = lock_gpu();
    return handler_->answer(request);
  }

  Platform& platform_;
  Channel& parent_;
  std::string (*encode_heartbeat_)(Heartbeat) = nullptr;  ///< Encodes it as a reply to the current request.
  std::vector<DeviceInfo> devices_;
  std::optional<GpuLock> lock_;
  bool waited_ = false;
  std::optional<RequestHandler> handler_;
};

}  // namespace

int serve(Platform& platform) {
  try {
    Channel parent = connect_to_parent();
    WorkerServer(platform, parent).run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace warptune
