#include "db/lookup/config_selector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "db/lookup/idle_blocks.hpp"
#include "db/model/gpu_names.hpp"
#include "db/model/winner_rule.hpp"
#include "db/store/config_json.hpp"

namespace warptune {
namespace {

// If the nearest winner is illegal, the other results at its size compete with winners further away. Being 5%
// slower than the winner counts as much as one doubling of a dimension.
constexpr double doublings_per_unit_loss = 20;

constexpr int this_gpu = -1;

struct Neighbour {
  IndexedRun* run = nullptr;
  const SizeGroup* group = nullptr;
  float distance = 0;
  bool on_target_gpu = false;
};

bool is_gpu(const SizeGroup& group, const Gpu& gpu, const std::string& folded_name) {
  // An import has only a name.
  return group.folded_name == folded_name &&
         (group.gpu.arch == 0 || (group.gpu.arch == gpu.arch && group.gpu.sm_count == gpu.sm_count));
}

/// Adds the sizes at which a portfolio's configuration serves, since it was verified at each of them.
void add_checked_sizes(const Portfolio& portfolio, const Config& config, Provenance& source) {
  if (!source.checked_sizes || source.run.caveats.unverified) return;
  for (const Portfolio::Sample& sample : portfolio.samples) {
    if (sample.clause && portfolio.rule[*sample.clause].config == config && sample.loss < total_loss &&
        sample.size != source.run.problem && std::ranges::count(*source.checked_sizes, sample.size) == 0)
      source.checked_sizes->push_back(sample.size);
  }
}

class ConfigSelector {
 public:
  ConfigSelector(const LookupRequest& request, const LookupTarget& target, const std::string& fingerprint,
                 std::span<const SizeGroup> groups, const WinnerIndex& index)
      : request_(request), target_(target), fingerprint_(fingerprint), index_(index) {
    append_coordinates(target.problem, target_coordinates_);
    add_related(groups);
    if (names_version()) add_related(index.replaced_winners(request.kernel, fingerprint));
    std::ranges::stable_sort(related_, {}, &Related::first);
  }

  SelectedConfig run() {
    for (auto first = related_.begin(); first != related_.end();) {
      const int tier = first->first;
      if (tier != this_gpu && minimum_match_ > Match::SimilarGpu) break;
      const auto last = std::find_if(first, related_.end(), [&](auto& each) { return each.first != tier; });
      // Another version may be another program's kernel, so the caller's own winners come first at any size.
      for (const bool own_version_only : {true, false}) {
        if (own_version_only && !(names_version() && has_own_and_other_winners({first, last}))) continue;
        own_version_only_ = own_version_only;
        if (std::optional<SelectedConfig> selected = best_of({first, last})) return std::move(*selected);
      }
      first = last;
    }
    if (!target_.version || minimum_match_ > Match::Default || request_.max_distance || request_.max_error)
      throw NoAnswer(no_answer_text());
    return {Match::Default,
            legal_default(target_, [&](const Config& config) { return failed_at_target(config); })};
  }

 private:
  using Related = std::pair<int, const SizeGroup*>;

  bool names_version() const { return request_.version || !request_.fingerprint.empty(); }

  bool is_stale(const Run& run) const { return !run.fingerprint.empty() && run.fingerprint != fingerprint_; }

  void add_related(std::span<const SizeGroup> groups) {
    const std::string folded_name = folded_gpu_name(target_.gpu.name);
    for (const SizeGroup& each : groups) {
      const bool here = is_gpu(each, target_.gpu, folded_name);
      if ((here || !each.emulated) && same_shape(each.first_problem, target_.problem)) {
        related_.emplace_back(here ? this_gpu : arch_distance(each), &each);
      }
    }
  }

  bool has_own_and_other_winners(std::span<const Related> tier) const {
    bool has_own = false, has_other = false;
    for (const auto& [gpu_distance, group] : tier) {
      for (const IndexedRun* run : group->runs) {
        if (!run->has_winner() || run->row.run.fingerprint.empty()) continue;
        (is_stale(run->row.run) ? has_other : has_own) = true;
        if (has_own && has_other) return true;
      }
    }
    return false;
  }

  /// Returns a group's tier, where lower is closer: the same architecture, the same generation, other
  /// generations, and last unknown architectures.
  int arch_distance(const SizeGroup& group) const {
    if (group.arch == 0) return std::numeric_limits<int>::max();
    const int gap = std::abs(std::clamp(group.arch, 0, 999) - std::clamp(target_.gpu.arch, 0, 999));
    return group.arch / 10 == target_.gpu.arch / 10 ? gap : 10 + gap;
  }

  Match match_of(const Neighbour& neighbour) const {
    if (!neighbour.on_target_gpu) return Match::SimilarGpu;
    return neighbour.run->row.run.problem == target_.problem ? Match::Exact : Match::NearestSize;
  }

  /// Returns the sort key among neighbours at the same distance.
  auto precedence(const Neighbour& neighbour) const {
    const Run& run = neighbour.run->row.run;
    const WinnerContext context{neighbour.run->layer, is_stale(run), request_.cache, request_.objective};
    return std::tuple(match_of(neighbour) != Match::Exact, winner_precedence(run, context),
                      std::abs(std::int64_t{run.gpu.sm_count} - target_.gpu.sm_count),
                      run.gpu.name != target_.gpu.name, std::string_view(run.id));
  }

  bool is_before(const Neighbour& a, const Neighbour& b) const {
    return a.distance != b.distance ? a.distance < b.distance : precedence(a) < precedence(b);
  }

  void for_each_neighbour(std::span<const Related> tier, const auto& visit) const {
    for (const auto& [gpu_distance, group] : tier) {
      const float* place = group->coordinates.data();
      for (IndexedRun* run : group->runs) {
        if (!own_version_only_ || !is_stale(run->row.run))
          visit(
              Neighbour{run, group, distance_between(target_coordinates_, place), gpu_distance == this_gpu});
        place += target_coordinates_.size();
      }
    }
  }

  bool may_answer(const Neighbour& neighbour) const {
    // Without a spec there is no launch, which only an imported result may lack.
    const bool is_usable = target_.version || neighbour.run->row.run.origin == Origin::Imported;
    const bool is_near = !request_.max_distance ||
                         distance(neighbour.run->row.run.problem, target_.problem) <= *request_.max_distance;
    return is_usable && is_near && neighbour.run->has_winner() && match_of(neighbour) >= minimum_match_;
  }

  std::vector<Neighbour> nearest_first(std::span<const Related> tier) const {
    std::vector<Neighbour> neighbours;
    for_each_neighbour(tier, [&](const Neighbour& each) { neighbours.push_back(each); });
    std::ranges::sort(neighbours, [&](const Neighbour& a, const Neighbour& b) { return is_before(a, b); });
    return neighbours;
  }

  /// Returns the run whose portfolio applies to the request, or null.
  const Run* portfolio_run(std::span<const Related> tier) const {
    // A rule was made for the shortest time and without pins, and its answers are never exact.
    if (minimum_match_ == Match::Exact || !target_.pins.empty() || request_.max_error ||
        request_.objective != Objective::Time)
      return nullptr;
    const auto rank = [&](const IndexedRun& each) {
      return winner_precedence(each.row.run, {each.layer, false, request_.cache});
    };
    const IndexedRun* best = nullptr;
    for (const IndexedRun& each : index_.find(request_.kernel)->portfolios) {
      const Run& run = each.row.run;
      const auto has_its_gpu = [&](const Related& related) { return related.second->gpu == run.gpu; };
      if (run.fingerprint == fingerprint_ && run.portfolio->range.contains(target_.problem) &&
          std::ranges::any_of(tier, has_its_gpu) && (best == nullptr || rank(each) < rank(*best)))
        best = &each;
    }
    return best != nullptr ? &best->row.run : nullptr;
  }

  /// Serves the configuration that a portfolio's rule names, from the nearest size where it was a finalist.
  std::optional<SelectedConfig> follow_rule(std::span<const Related> tier) {
    const Run* holder = portfolio_run(tier);
    if (holder == nullptr) return std::nullopt;
    const Portfolio& portfolio = *holder->portfolio;
    std::vector<Neighbour> neighbours = nearest_first(tier);
    std::erase_if(neighbours, [&](const Neighbour& each) {
      const Run& run = each.run->row.run;
      return !each.run->has_winner() || run.gpu != holder->gpu || run.fingerprint != fingerprint_;
    });
    for (const std::size_t clause : portfolio.clauses_for(target_.problem)) {
      const Config& config = portfolio.rule[clause].config;
      if (!make_legal_config(target_, config) || failed_at_target(config)) continue;
      for (const Neighbour& neighbour : neighbours) {
        const Finalist* finalist = finalist_with(*neighbour.run, config);
        if (finalist == nullptr || index_.failures(*neighbour.run).contains(config)) continue;
        std::optional<SelectedConfig> selected = serve(neighbour, *finalist);
        if (!selected) continue;
        selected->match = std::min(selected->match, Match::NearestSize);
        selected->range = portfolio.range;
        add_checked_sizes(portfolio, config, *selected->source);
        return selected;
      }
      // After later tuning, this configuration is no longer a finalist anywhere. The next clauses were made
      // for other sizes, so the nearest winner is the better answer.
      break;
    }
    return std::nullopt;
  }

  double idle_cost_of(const SelectedConfig& selected) const {
    return idle_cost(target_, selected.legal, selected.source->run.problem);
  }

  std::optional<SelectedConfig> best_of(std::span<const Related> tier) {
    // The nearest winner is nearly always legal, so the others are sorted only if it is not.
    std::optional<Neighbour> nearest;
    for_each_neighbour(tier, [&](const Neighbour& each) {
      if (each.distance == 0 && tier.front().first == this_gpu) at_target_.push_back(each.run);
      if (!nearest || (each.distance <= nearest->distance && is_before(each, *nearest))) nearest = each;
    });
    const Run& run = nearest->run->row.run;
    const bool tuned_by_itself =
        may_answer(*nearest) && run.problem == target_.problem && !run.sampled && !is_stale(run);
    if (auto selected = tuned_by_itself ? std::nullopt : follow_rule(tier)) return selected;
    if (may_answer(*nearest)) {
      auto selected = serve(*nearest, winner_of(*nearest->run));
      if (selected && idle_cost_of(*selected) == 0) return selected;
    }

    std::optional<SelectedConfig> best;
    double best_cost = std::numeric_limits<double>::infinity();
    for (const Neighbour& next : nearest_first(tier)) {
      if (next.distance >= best_cost) break;
      if (!may_answer(next)) continue;
      std::optional<SelectedConfig> found =
          first_legal(next, (best_cost - next.distance) / doublings_per_unit_loss);
      if (!found) continue;
      if (found->match == Match::Exact) return found;
      const double cost = next.distance +
                          doublings_per_unit_loss * loss_of(*next.run, found->source->timing) +
                          idle_cost_of(*found);
      if (cost >= best_cost) continue;
      best_cost = cost;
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
                                   index_.snapshot().path(run.layer).string()));
    }
    return run.winner.emplace(Finalist{.config = std::move(*config),
                                       .timing = run.row.timing,
                                       .energy_j = run.row.energy_j,
                                       .kernel_time_us = run.row.kernel_time_us,
                                       .max_error = run.row.max_error,
                                       .checked_sizes = run.row.checked_sizes});
  }

  static double loss_of(const IndexedRun& run, const Timing& timing) {
    return std::max(0.0, timing.median_us / run.row.timing.median_us - 1);
  }

  std::optional<SelectedConfig> first_legal(const Neighbour& neighbour, double max_loss) {
    IndexedRun& run = *neighbour.run;
    if (auto selected = serve(neighbour, winner_of(run))) return selected;
    std::optional<SelectedConfig> selected;
    const double below_us = run.row.timing.median_us * (1 + max_loss);
    index_.snapshot().read(run.layer, [&](const Store& store) {
      store.for_each_ranked(run.row.run.id, below_us, [&](const RankedConfig& candidate) {
        selected = serve_substitute(neighbour, candidate);
        return !selected;
      });
    });
    return selected;
  }

  std::optional<SelectedConfig> serve_substitute(const Neighbour& neighbour, const RankedConfig& candidate) {
    std::optional<SelectedConfig> selected = serve(neighbour, candidate);
    if (!selected) return std::nullopt;
    // Only finalists are verified at other sizes.
    if (!candidate.checked_sizes && finalist_with(*neighbour.run, candidate.config) == nullptr)
      selected->source->checked_sizes.emplace();
    if (candidate.other_toolchain) {
      // The answer reports the time as it was measured, with the driver that measured it.
      selected->source->run = *candidate.other_toolchain;
      selected->source->timing = scaled(candidate.timing, 1 / candidate.scale);
    }
    return selected;
  }

  const Finalist* finalist_with(IndexedRun& run, const Config& config) const {
    if (!run.finalists)
      run.finalists = index_.snapshot().read(
          run.layer, [&](const Store& store) { return store.finalists(run.row.run.id); });
    const auto found = std::ranges::find(*run.finalists, config, &Finalist::config);
    return found != run.finalists->end() && found->timing.valid() ? &*found : nullptr;
  }

  std::optional<SelectedConfig> serve(const Neighbour& neighbour, const Finalist& candidate) {
    if (request_.max_error && !(candidate.max_error && candidate.max_error <= request_.max_error))
      return std::nullopt;
    std::optional<LegalConfig> legal = make_legal_config(target_, candidate.config);
    if (!legal) return std::nullopt;
    const Run& run = neighbour.run->row.run;
    const std::size_t layer = neighbour.run->layer;
    const Match match = match_of(neighbour);
    // A database withdraws the finalists that failed in it. Failures in an earlier database, or at the
    // caller's size, must be checked here.
    if (failed_above(*neighbour.run, candidate.config)) return std::nullopt;
    if ((match != Match::Exact || run.fingerprint != fingerprint_) && failed_at_target(legal->config)) {
      return std::nullopt;
    }
    return SelectedConfig{match, std::move(*legal),
                          Provenance{run, index_.snapshot().path(layer), candidate.timing, candidate.energy_j,
                                     candidate.kernel_time_us, candidate.max_error, candidate.checked_sizes}};
  }

  bool failed_at_target(const Config& config) const {
    return std::ranges::any_of(at_target_, [&](IndexedRun* observer) {
      const Run& run = observer->row.run;
      return run.problem == target_.problem && run.fingerprint == fingerprint_ &&
             index_.failures(*observer).contains(config);
    });
  }

  bool failed_above(IndexedRun& source, const Config& config) const {
    if (!source.failures_above) source.failures_above = index_.failures_above(source.row.run, source.layer);
    return source.failures_above->contains(config);
  }

  std::string no_answer_text() const {
    std::string text = fmt::format("nothing stored for {} fits", request_.kernel);
    if (const std::string size = to_text(target_.problem); !size.empty()) text += " " + size;
    if (!target_.gpu.name.empty()) text += " on " + target_.gpu.name;
    if (!target_.pins.empty()) text += " with " + to_text(target_.pins);
    if (minimum_match_ > Match::Default) text += fmt::format(" as well as '{}'", name_of(minimum_match_));
    if (request_.max_distance) text += fmt::format(" within a distance of {}", *request_.max_distance);
    if (request_.max_error) text += fmt::format(" with an error of at most {}", *request_.max_error);
    return text;
  }

  const LookupRequest& request_;
  const LookupTarget& target_;
  /// Without the caller's rule, a configuration is known to be legal only where it was tuned.
  const Match minimum_match_ =
      target_.version && lacks_rule(target_.version->spec) ? Match::Exact : request_.accept;
  const std::string& fingerprint_;
  const WinnerIndex& index_;
  std::vector<float> target_coordinates_;
  std::vector<IndexedRun*> at_target_;  ///< This GPU's runs at the requested size.
  std::vector<Related> related_;        ///< The groups that could answer, sorted by tier.
  bool own_version_only_ = false;       ///< Whether for_each_neighbour skips stale runs.
};

}  // namespace

SelectedConfig select_config(const LookupRequest& request, const LookupTarget& target,
                             const std::string& fingerprint, std::span<const SizeGroup> groups,
                             const WinnerIndex& index) {
  return ConfigSelector(request, target, fingerprint, groups, index).run();
}

}  // namespace warptune
