#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "tuner/process/channel.hpp"
#include "tuner/worker/bench.hpp"
#include "tuner/worker/gpu_lock.hpp"

namespace warptune {

namespace {

class Server {
 public:
  Server(Platform& platform, Channel& parent) : platform_(platform), parent_(parent) {}

  void run() {
    reply([&] { return Devices{devices_ = platform_.devices()}; });
    for (std::string message; parent_.receive(message) == Transfer::Done;) {
      std::visit([&](const auto& request) { reply([&] { return answer(request); }); },
                 decode<Request>(message));
    }
  }

 private:
  template <class Work>
  void reply(const Work& work) {
    using Message = Reply<decltype(work())>;
    encode_heartbeat_ = [](Heartbeat beat) { return encode(Message(beat)); };
    Message reply;
    try {
      reply = work();
    } catch (const DeviceError& error) {
      // Many errors ruin the context without saying so. Waiting for the device once more tells.
      const bool fault = error.kind() == DeviceError::Kind::Fault || (bench_ && !bench_->sound());
      reply = Failure{fault ? Failure::Kind::Fault : Failure::Kind::Refused, error.what()};
    } catch (const InputError& error) {
      reply = Failure{Failure::Kind::Input, error.what()};
    } catch (const std::exception& error) {
      reply = Failure{Failure::Kind::Machine, error.what()};
    }
    parent_.send(encode(reply));
  }

  void announce(Heartbeat beat) { parent_.send(encode_heartbeat_(beat)); }

  bool answer(const request::Open& request) {
    const DeviceInfo& info = devices_.at(request.ordinal);
    const std::lock_guard turn(lock_.emplace(info.uuid, [this] { announce({Phase::Waiting}); }));
    bench_.emplace(platform_.open(request.ordinal), info, [this](Heartbeat beat) { announce(beat); });
    return true;
  }

  template <class Other>
  typename Other::Answer answer(const Other& request) {
    const std::lock_guard turn(lock_.value());
    return bench_.value().answer(request);
  }

  Platform& platform_;
  Channel& parent_;
  std::string (*encode_heartbeat_)(Heartbeat) = nullptr;  ///< Encodes it as a reply to the current request.
  std::vector<DeviceInfo> devices_;
  std::optional<GpuLock> lock_;
  std::optional<Bench> bench_;
};

}  // namespace

int serve(Platform& platform) {
  try {
    Channel parent = connect_to_parent();
    Server(platform, parent).run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace warptune
