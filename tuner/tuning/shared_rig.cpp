#include "tuner/tuning/shared_rig.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "db/model/job.hpp"

namespace warptune {

namespace {

struct Lane {
  Crew::Member* member = nullptr;
  std::unique_ptr<Rig> rig;
  Timing yardstick;  ///< The default configuration's time there, if it has one.
  double scale = 1;  ///< From its times to the first lane's.
  std::vector<Config> in_flight;
};

/// A default that fails is the search's to report.
Timing time_default(Rig& rig, const Task& task, const Gpu& gpu) {
  constexpr int short_job_rounds = 16;
  constexpr double long_job_us = 2000;
  const Config config = default_config(*task.spec);
  if (broken_rule(*task.spec, make_scope(*task.spec, gpu, task.problem, config)) ||
      !rig.verify({config}, task.problem).empty()) {
    return {};
  }
  const Timing glance = summarize(rig.sample({config}, 2).times_us[0]);
  if (!glance.valid() || glance.median_us > long_job_us) return glance;
  return summarize(rig.sample({config}, short_job_rounds).times_us[0]);
}

Lane open_lane(Crew::Member& member, const Task& task) {
  Lane lane{&member, member.station->open(task)};
  lane.yardstick = time_default(*lane.rig, task, member.station->info().device.gpu);
  return lane;
}

class SharedRig final : public Rig {
 public:
  SharedRig(Crew& crew, const Task& task) : crew_(crew) {
    const std::vector<Crew::Member*> members = crew.working();
    std::vector<std::future<Lane>> opening;
    opening.reserve(members.size());
    for (Crew::Member* member : members)
      opening.push_back(std::async(std::launch::async, [&, member] { return open_lane(*member, task); }));
    for (std::size_t i = 0; i < members.size(); ++i)
      crew.attempt(*members[i], [&] { lanes_.push_back(opening[i].get()); });
    for (Lane& lane : lanes_) set_scale(lane);
  }

  std::size_t capacity() const override {
    std::size_t sum = 0;
    for (const Lane& lane : lanes_) sum += lane.rig->capacity();
    return sum;
  }

  void submit(const Config& config) override {
    Lane& idlest = *std::ranges::min_element(lanes_, {}, [](const Lane& lane) {
      return static_cast<double>(lane.in_flight.size()) / static_cast<double>(lane.rig->capacity());
    });
    idlest.rig->submit(config);
    idlest.in_flight.push_back(config);
  }

  std::vector<Result> collect(double wait_s) override {
    // There is no waiting on several rigs at once, so the first is waited on briefly between looks at all.
    constexpr double glance_s = 0.001;
    const double until_s = now_s() + wait_s;
    std::vector<Result> results;
    for (double first_wait_s = 0; results.empty(); first_wait_s = glance_s) {
      on_each([&](Lane& lane) {
        for (Result& result : lane.rig->collect(&lane == lanes_.data() ? first_wait_s : 0)) {
          std::erase(lane.in_flight, result.config);
          result.timing = scaled(result.timing, lane.scale);
          results.push_back(std::move(result));
        }
      });
      if (now_s() >= until_s) break;
    }
    return results;
  }

  void cancel() override {
    for (Lane& lane : lanes_) {
      lane.rig->cancel();
      lane.in_flight.clear();
    }
  }

  void note_best(double time_us) override {
    for (const Lane& lane : lanes_) lane.rig->note_best(time_us / lane.scale);
  }

  Caveats conditions() override {
    Caveats caveats;
    on_each([&](Lane& lane) { caveats = caveats | lane.rig->conditions(); });
    return caveats;
  }

  double now_s() const override { return lanes_[0].rig->now_s(); }
  std::vector<Result> verify(const std::vector<Config>& configs, const Problem& problem) override {
    return on_first<std::vector<Result>>([&](Rig& rig) { return rig.verify(configs, problem); });
  }
  Samples sample(const std::vector<Config>& configs, int rounds) override {
    return on_first<Samples>([&](Rig& rig) { return rig.sample(configs, rounds); });
  }
  double energy_j(const Config& config) override {
    return on_first<double>([&](Rig& rig) { return rig.energy_j(config); });
  }

 private:
  /// Or the optimum, dealt to a card with a lower power limit, would miss the finals.
  void set_scale(Lane& lane) {
    const Lane& first = lanes_[0];
    if (!lane.yardstick.valid() || !first.yardstick.valid() ||
        compare(lane.yardstick, first.yardstick, between_cards_margin) == Verdict::Unclear) {
      return;
    }
    lane.scale = first.yardstick.median_us / lane.yardstick.median_us;
    if (std::exchange(lane.member->found_unequal, true)) return;
    crew_.note(fmt::format("{} takes {:.2f} times as long as {}, so its times are scaled to that one's",
                           lane.member->name, 1 / lane.scale, first.member->name));
  }

  template <class Work>
  void on_each(const Work& work) {
    for (Lane& lane : lanes_) crew_.attempt(*lane.member, [&] { work(lane); });
    close_lost_lanes();
  }

  template <class Answer, class Work>
  Answer on_first(const Work& work) {
    Answer answer{};
    if (crew_.attempt(*lanes_[0].member, [&] { answer = work(*lanes_[0].rig); })) return answer;
    close_lost_lanes();
    throw FinalsMoved();
  }

  void close_lost_lanes() {
    std::vector<Config> orphans;
    std::erase_if(lanes_, [&](const Lane& lane) {
      if (lane.member->lost) orphans.insert(orphans.end(), lane.in_flight.begin(), lane.in_flight.end());
      return lane.member->lost;
    });
    for (const Config& config : orphans) submit(config);
  }

  Crew& crew_;
  std::vector<Lane> lanes_;
};

}  // namespace

std::unique_ptr<Rig> open_shared_rig(Crew& crew, const Task& task) {
  return std::make_unique<SharedRig>(crew, task);
}

}  // namespace warptune
