#include "tuner/tuning/crew.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/tuning/shared_rig.hpp"

namespace warptune {

namespace {

class SharedStation final : public Station {
 public:
  explicit SharedStation(Crew crew) : crew_(std::move(crew)) {}

  const StationInfo& info() override { return crew_.working()[0]->station->info(); }

  std::int64_t free_bytes() override {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (Crew::Member* member : crew_.working())
      crew_.attempt(*member, [&] { least = std::min(least, member->station->free_bytes()); });
    return least;
  }

  std::unique_ptr<Rig> open(const Task& task) override { return open_shared_rig(crew_, task); }

 private:
  Crew crew_;
};

std::unique_ptr<Station> station_of(std::span<Crew::Member* const> twins, const CrewNotices& notices) {
  if (twins.size() == 1) return std::move(twins[0]->station);
  const auto toolchain = [](const Crew::Member* member) {
    const StationInfo& info = member->station->info();
    return fmt::format("driver {} and NVRTC {}", info.device.driver, info.compiler);
  };
  for (const Crew::Member* twin : twins) {
    if (toolchain(twin) == toolchain(twins[0])) continue;
    notices.on_note(fmt::format("{} has {}, but its results are stored under {}'s {}", twin->name,
                                toolchain(twin), twins[0]->name, toolchain(twins[0])));
  }
  Crew crew(notices);
  for (Crew::Member* twin : twins) crew.add(std::move(*twin));
  return std::make_unique<SharedStation>(std::move(crew));
}

}  // namespace

std::vector<Crew::Member*> Crew::working() {
  std::vector<Member*> found;
  for (Member& member : members_) {
    if (!member.lost) found.push_back(&member);
  }
  return found;
}

bool Crew::attempt(Member& member, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    if (working().size() == 1) throw;
    member.lost = true;
    // Another rank's errors name it already.
    std::string_view reason = error.what();
    if (reason.starts_with(member.name + ": ")) reason.remove_prefix(member.name.size() + 2);
    notices_.on_loss(fmt::format("{} is left out: {}", member.name, reason));
    return false;
  }
}

std::vector<std::unique_ptr<Station>> group_by_model(std::vector<std::unique_ptr<Station>> stations,
                                                     const CrewNotices& notices) {
  Crew all(notices);
  for (std::size_t place = 0; place < stations.size(); ++place)
    all.add({std::move(stations[place]), fmt::format("{} {}", notices.station_word, place)});
  for (Crew::Member* member : all.working()) all.attempt(*member, [&] { member->station->info(); });

  std::vector<std::unique_ptr<Station>> groups;
  for (std::vector<Crew::Member*> rest = all.working(); !rest.empty();) {
    const Gpu model = rest[0]->station->info().device.gpu;
    const auto others = std::stable_partition(rest.begin(), rest.end(), [&](const Crew::Member* member) {
      return member->station->info().device.gpu == model;
    });
    groups.push_back(station_of({rest.begin(), others}, notices));
    rest.erase(rest.begin(), others);
  }
  return groups;
}

}  // namespace warptune
