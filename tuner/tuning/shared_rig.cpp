#include "tuner/tuning/shared_rig.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <map>

#include "db/model/timing_thresholds.hpp"
#include "tuner/tuning/finals.hpp"

namespace warptune {

namespace {

constexpr double no_time = std::numeric_limits<double>::infinity();

struct Lane {
  Crew::Member* member = nullptr;
  std::unique_ptr<Rig> rig;
  std::vector<Config> in_flight;
  double record_us = no_time;           ///< Its own best time.
  double kept_pace_us = no_time;        ///< The last time that the first confirmed.
  std::map<Config, double> awaited_us;  ///< Its times of candidates that the first lane is timing again.
  std::vector<double> paces;            ///< Its times over the first lane's, for those that came back.
};

class SharedRig final : public Rig {
 public:
  SharedRig(Crew& crew, const Task& task) : crew_(crew) {
    const std::vector<Crew::Member*> members = crew.working();
    std::vector<std::future<std::unique_ptr<Rig>>> opening;
    opening.reserve(members.size());
    for (Crew::Member* member : members)
      opening.push_back(std::async(std::launch::async, [&, member] { return member->station->open(task); }));
    for (std::size_t i = 0; i < members.size(); ++i)
      crew.attempt(*members[i], [&] { lanes_.push_back({members[i], opening[i].get()}); });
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
    deal(idlest, config);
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
          if (accept(lane, result)) results.push_back(std::move(result));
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
    best_us_ = std::min(best_us_, time_us);
    for (const Lane& lane : lanes_) lane.rig->note_best(time_us);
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
  /// Cards of one model can differ, and by another amount for each candidate. A slower one's best could be
  /// the optimum and miss the finals, and a faster one's good results could crowd the optimum out of them.
  bool needs_first_lane(Lane& lane, double time_us) const {
    constexpr double widest_gap = 1.3;
    // A card that kept pace on one candidate is trusted for those that are not much faster.
    constexpr double trusted_gain = 1.2;
    const bool is_record = time_us < lane.record_us;
    lane.record_us = std::min(lane.record_us, time_us);
    if (is_record) return time_us < best_us_ * widest_gap && time_us * trusted_gain < lane.kept_pace_us;
    const bool may_be_faster =
        lane.paces.empty() || summarize(lane.paces).median_us < 1 - timing_thresholds.between_cards_margin;
    return may_be_faster && time_us < best_us_ * finals_reach;
  }

  void note_pace(Lane& lane, double own_us, double first_us) {
    constexpr std::size_t convincing = 4;
    constexpr std::size_t enough = 32;
    const double pace = own_us / first_us;
    lane.kept_pace_us = std::abs(pace - 1) <= timing_thresholds.between_cards_margin ? own_us : no_time;
    if (lane.paces.size() < enough) lane.paces.push_back(pace);
    const Timing usual = summarize(lane.paces);
    if (lane.paces.size() < convincing ||
        compare(usual, {1, 1, 1, 1}, timing_thresholds.between_cards_margin) == Verdict::Unclear ||
        std::exchange(lane.member->found_unequal, true)) {
      return;
    }
    crew_.note(
        fmt::format("{} takes {:.2f} times as long as {}, which times the best of its candidates again",
                    lane.member->name, usual.median_us, lanes_[0].member->name));
  }

  /// False if it was handed to the first lane, whose result will stand in its place.
  bool accept(Lane& lane, const Result& result) {
    Lane& first = lanes_[0];
    const bool timed = result.timed();
    const double time_us = result.timing.median_us;
    for (Lane& other : lanes_) {
      const auto awaited = other.awaited_us.extract(result.config);
      if (awaited && timed && &lane == &first) note_pace(other, awaited.mapped(), time_us);
    }
    if (!timed) return true;
    if (&lane != &first && needs_first_lane(lane, time_us)) {
      lane.awaited_us[result.config] = time_us;
      deal(first, result.config);
      return false;
    }
    best_us_ = std::min(best_us_, time_us);
    return true;
  }

  static void deal(Lane& lane, const Config& config) {
    lane.rig->submit(config);
    lane.in_flight.push_back(config);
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
  double best_us_ = no_time;
};

}  // namespace

std::unique_ptr<Rig> open_shared_rig(Crew& crew, const Task& task) {
  return std::make_unique<SharedRig>(crew, task);
}

}  // namespace warptune
