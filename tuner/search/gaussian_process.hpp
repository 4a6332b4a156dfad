#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace warptune {

/// A set of points in the form that the model takes. Each column has one number per point.
struct ModelInputs {
  using Column = std::vector<float>;

  std::size_t count = 0;
  /// Points with similar features are expected to have similar scores. A difference is capped at 1, so whole
  /// numbers act as categories.
  std::vector<Column> features;
  /// The score is expected to change linearly with each trend.
  std::vector<Column> trends;
};

/// What the model assumes before it has seen any score.
struct Hyperpriors {
  struct Slope {
    float mean = 0;
    float deviation = 1;
  };

  std::vector<float> weights;  ///< For each feature, the squared distance that a difference of 1 causes.
  std::vector<Slope> slopes;   ///< For each trend, the expected slope.
};

/// The model's predictions for a set of candidates. They are updated while a batch is chosen from the set.
class Posterior {
 public:
  struct State;
  explicit Posterior(std::unique_ptr<State> state);
  ~Posterior();

  /// Returns each candidate's expected improvement on the best score. With `shortfalls`, the score to improve
  /// on is lower by the candidate's entry.
  std::vector<float> improvements(std::span<const float> shortfalls = {}) const;

  /// Treats a candidate that is being evaluated as if it already had its predicted score. That makes the
  /// candidates near it less promising.
  void assume(std::size_t candidate);

 private:
  std::unique_ptr<State> state_;
};

/// A regression model with a Matérn 3/2 covariance, which has one weight per feature, and with linear trends.
/// Scores should have a spread of about 1, and higher is better. A fit takes cubic time in the number of
/// scores.
class GaussianProcess {
 public:
  explicit GaussianProcess(Hyperpriors hyperpriors);

  /// Replaces the data, and takes `steps` more steps towards the most probable weights and noise.
  void fit(ModelInputs inputs, std::span<const float> scores, int steps);

  /// These two require an earlier call of `fit` with at least one score.
  std::vector<float> predict(const ModelInputs& candidates) const;
  Posterior posterior(ModelInputs candidates) const;

  std::vector<float> weights() const;

  /// Returns how far each of `points` is from the nearest of `others`, or zeros if there are none.
  std::vector<float> distances_to_nearest(const ModelInputs& points, const ModelInputs& others) const;

  struct Fit;

 private:
  /// The logarithm of a feature's weight, of the signal's variance or of the noise's variance.
  struct Hyperparameter {
    float value, expected, deviation;
    float step = 0, last_slope = 0;
  };

  void gradient_step(const Fit& fit);

  std::vector<Hyperpriors::Slope> slopes_;
  std::vector<Hyperparameter> hyperparameters_;  ///< The weights come first, then the signal, then the noise.
  std::shared_ptr<const Fit> fit_;
};

}  // namespace warptune
