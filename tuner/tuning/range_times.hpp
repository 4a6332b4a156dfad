#pragma once

#include <map>

#include "db/spec/spec.hpp"
#include "db/store/store.hpp"
#include "tuner/ranges/portfolio_fit.hpp"

namespace warptune {

/// What the database knows about the sizes of a range that have been tuned so far.
class RangeTimes {
 public:
  struct Size {
    Run run;  ///< The latest run at this size.
    bool held_out = false;
    std::vector<Finalist> finalists;
    std::map<Config, double> losses;  ///< Of every configuration that has a time and has not failed since.
  };

  /// Both must outlive it.
  RangeTimes(const Spec& spec, const Store& store) : spec_(spec), store_(store) {}

  /// Takes in a run that has ended. It replaces an earlier run at the same size.
  void add(const Run& run, const std::vector<Finalist>& finalists, bool held_out);

  /// Lets the rule be made from the sizes that were held out, too.
  void stop_holding_out();
  void add_leaders(const std::vector<Config>& configs);

  /// Returns the sizes that have a winner.
  const std::vector<Size>& sizes() const { return sizes_; }

  /// Returns the winners and their closest rivals, from the sizes that are not held out.
  const std::vector<Config>& leaders() const { return leaders_; }

  /// Returns nothing if the configuration is not legal at the size, and total_loss if it has no time there.
  std::optional<double> loss_at(const Size& size, const Config& config) const;

  /// Returns the sizes, of those not held out, at which the configuration loses at most this much.
  std::vector<Problem> sizes_within(double loss, const Config& config) const;

  /// Returns the configurations that a portfolio may have: the leaders, and those that do best on average.
  /// One that gave a wrong output or crashed at any of the sizes is left out, since it could at others too.
  std::vector<Config> eligible() const;

  std::vector<SizeLosses> table(std::span<const Config> configs) const;

 private:
  std::vector<Config> best_on_average() const;

  const Spec& spec_;
  const Store& store_;
  std::vector<Size> sizes_;
  std::vector<Config> leaders_;
};

}  // namespace warptune
