#include "db/lookup/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "db/store/config_json.hpp"

namespace warptune {
namespace {

// Where the nearest winner is illegal, its runners-up compete with winners further away. One that is 5%
// slower than its winner counts as one doubling further.
constexpr double doublings_for_each_loss = 20;

constexpr int this_gpu = -1;

struct Neighbour {
  IndexedRun* run = nullptr;
  const Series* series = nullptr;
  float distance = 0;
};

bool is_gpu(const Series& series, const Gpu& gpu) {
  // An import has only a name.
  return series.gpu == gpu || (series.gpu.arch == 0 && series.gpu.name == gpu.name);
}

class Selector {
 public:
  Selector(const Question& question, const Target& target, const std::string& fingerprint,
           std::span<const Series> series, std::span<const Store> stores)
      : question_(question), target_(target), fingerprint_(fingerprint), stores_(stores) {
    append_place(target.problem, place_);
    for (const Series& each : series) {
      const bool here = is_gpu(each, target.gpu);
      if ((here || !each.emulated) && same_shape(each.first_problem, target.problem)) {
        related_.emplace_back(here ? this_gpu : remoteness(each), &each);
      }
    }
    std::ranges::sort(related_);
  }

  Selected run() {
    for (auto first = related_.begin(); first != related_.end();) {
      const int tier = first->first;
      if (tier != this_gpu && question_.accept > Match::SimilarGpu) break;
      const auto last = std::find_if(first, related_.end(), [&](auto& each) { return each.first != tier; });
      if (std::optional<Selected> selected = best_of({first, last})) return std::move(*selected);
      first = last;
    }
    if (!target_.version || question_.accept > Match::Default) throw NoAnswer(no_answer_text());
    return {Match::Default,
            fit_default(target_, [&](const Config& config) { return failed_at_target(config); })};
  }

 private:
  using Related = std::pair<int, const Series*>;

  /// The same architecture first, then the same generation, then by the gap; unknown ones last.
  int remoteness(const Series& series) const {
    if (series.arch == 0) return std::numeric_limits<int>::max();
    const int gap = std::abs(std::clamp(series.arch, 0, 999) - std::clamp(target_.gpu.arch, 0, 999));
    return series.arch / 10 == target_.gpu.arch / 10 ? gap : 10 + gap;
  }

  Match match_of(const Neighbour& neighbour) const {
    if (!is_gpu(*neighbour.series, target_.gpu)) return Match::SimilarGpu;
    return neighbour.run->row.run.problem == target_.problem ? Match::Exact : Match::NearestSize;
  }

  /// Orders neighbours at one distance.
  auto precedence(const Neighbour& neighbour) const {
    const Run& run = neighbour.run->row.run;
    const bool stale = !run.fingerprint.empty() && run.fingerprint != fingerprint_;
    return std::tuple(match_of(neighbour) != Match::Exact, run.objective != question_.objective, stale,
                      neighbour.run->layer, run.origin != Origin::Measured, run.cache != question_.cache,
                      std::abs(std::int64_t{run.gpu.sm_count} - target_.gpu.sm_count),
                      std::string_view(run.id));
  }

  bool is_before(const Neighbour& a, const Neighbour& b) const {
    return a.distance != b.distance ? a.distance < b.distance : precedence(a) < precedence(b);
  }

  void for_each_neighbour(std::span<const Related> tier, const auto& visit) const {
    for (const auto& [ignored, series] : tier) {
      const float* place = series->places.data();
      for (IndexedRun* run : series->runs) {
        visit(Neighbour{run, series, distance_between(place_, place)});
        place += place_.size();
      }
    }
  }

  bool may_answer(const Neighbour& neighbour) const {
    return neighbour.run->has_winner() && match_of(neighbour) >= question_.accept;
  }

  std::optional<Selected> best_of(std::span<const Related> tier) {
    // The nearest winner nearly always serves, so the rest are put in order only if it does not.
    std::optional<Neighbour> nearest;
    for_each_neighbour(tier, [&](const Neighbour& each) {
      if (each.distance == 0 && tier.front().first == this_gpu) at_target_.push_back(each.run);
      if (!nearest || (each.distance <= nearest->distance && is_before(each, *nearest))) nearest = each;
    });
    if (may_answer(*nearest)) {
      if (auto selected = serve(*nearest, winner_of(*nearest->run))) return selected;
    }

    std::vector<Neighbour> neighbours;
    for_each_neighbour(tier, [&](const Neighbour& each) { neighbours.push_back(each); });
    std::ranges::sort(neighbours, [&](const Neighbour& a, const Neighbour& b) { return is_before(a, b); });
    std::optional<Selected> best;
    double best_cost = std::numeric_limits<double>::infinity();
    for (const Neighbour& next : neighbours) {
      if (next.distance >= best_cost) break;
      if (!may_answer(next)) continue;
      std::optional<Selected> found =
          first_legal(next, (best_cost - next.distance) / doublings_for_each_loss);
      if (!found) continue;
      if (found->match == Match::Exact) return found;
      best_cost = next.distance + doublings_for_each_loss * loss_of(*next.run, found->source->timing);
      best = std::move(found);
    }
    return best;
  }

  const Finalist& winner_of(IndexedRun& run) const {
    if (run.winner) return *run.winner;
    std::optional<Config> config = config_from_json(run.row.config_json);
    if (!config) {
      throw StoreError(StoreError::Cause::Damaged,
                       fmt::format("the database {} is damaged (a winner cannot be read)",
                                   stores_[run.layer].path().string()));
    }
    return run.winner.emplace(std::move(*config), run.row.timing, run.row.energy_j);
  }

  static double loss_of(const IndexedRun& run, const Timing& timing) {
    return std::max(0.0, timing.median_us / run.row.timing.median_us - 1);
  }

  std::optional<Selected> first_legal(const Neighbour& neighbour, double max_loss) {
    IndexedRun& run = *neighbour.run;
    if (auto selected = serve(neighbour, winner_of(run))) return selected;
    if (!run.ranking) run.ranking = stores_[run.layer].ranking(run.row.run.id);
    for (const Ranked& candidate : *run.ranking) {
      if (loss_of(run, candidate.timing) >= max_loss) continue;
      std::optional<Selected> selected = serve(neighbour, candidate);
      if (!selected) continue;
      if (candidate.other_toolchain) {
        // The answer says what was measured, and under which driver.
        selected->source->run = *candidate.other_toolchain;
        selected->source->timing = scaled(candidate.timing, 1 / candidate.scale);
      }
      return selected;
    }
    return std::nullopt;
  }

  std::optional<Selected> serve(const Neighbour& neighbour, const Finalist& candidate) {
    std::optional<Fit> fitted = fit(target_, candidate.config);
    if (!fitted) return std::nullopt;
    const Run& run = neighbour.run->row.run;
    const std::size_t layer = neighbour.run->layer;
    const Match match = match_of(neighbour);
    // A database withdraws its own failures. Those in a database above it, or at the caller's size, it
    // cannot.
    if (failed_above(*neighbour.run, candidate.config)) return std::nullopt;
    if ((match != Match::Exact || run.fingerprint != fingerprint_) && failed_at_target(fitted->config)) {
      return std::nullopt;
    }
    return Selected{match, std::move(*fitted),
                    Provenance{run, stores_[layer].path(), candidate.timing, candidate.energy_j}};
  }

  bool saw_fail(IndexedRun& witness, const Problem& problem, const std::string& fingerprint,
                const Config& config) const {
    const Run& run = witness.row.run;
    if (run.problem != problem || run.fingerprint != fingerprint) return false;
    if (!witness.failures) witness.failures = stores_[witness.layer].failures(run.id);
    return std::ranges::find(*witness.failures, config) != witness.failures->end();
  }

  bool failed_at_target(const Config& config) const {
    return std::ranges::any_of(at_target_, [&](IndexedRun* witness) {
      return saw_fail(*witness, target_.problem, fingerprint_, config);
    });
  }

  /// Whether a database above the source's own saw the configuration fail where it was measured.
  bool failed_above(const IndexedRun& source, const Config& config) const {
    const Run& run = source.row.run;
    for (const auto& [tier, series] : related_) {
      if (series->gpu != run.gpu) continue;
      // Runs are in the order of their layers.
      for (IndexedRun* witness : series->runs) {
        if (witness->layer >= source.layer) break;
        if (saw_fail(*witness, run.problem, run.fingerprint, config)) return true;
      }
    }
    return false;
  }

  std::string no_answer_text() const {
    std::string text = fmt::format("nothing stored for {} fits", question_.kernel);
    if (const std::string size = to_text(target_.problem); !size.empty()) text += " " + size;
    if (!target_.gpu.name.empty()) text += " on " + target_.gpu.name;
    if (!target_.pins.empty()) text += " with " + to_text(target_.pins);
    if (question_.accept > Match::Default) text += fmt::format(" as well as '{}'", name_of(question_.accept));
    return text;
  }

  const Question& question_;
  const Target& target_;
  const std::string& fingerprint_;
  std::span<const Store> stores_;
  std::vector<float> place_;
  std::vector<IndexedRun*> at_target_;  ///< This GPU's runs at that place.
  std::vector<Related> related_;        ///< The series that could answer, each after its tier.
};

}  // namespace

Selected select(const Question& question, const Target& target, const std::string& fingerprint,
                std::span<const Series> series, std::span<const Store> stores) {
  return Selector(question, target, fingerprint, series, stores).run();
}

}  // namespace warptune
