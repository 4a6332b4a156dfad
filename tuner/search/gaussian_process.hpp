#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace warptune {

/// Points as a model sees them. Each column has one number for each point.
struct ModelInputs {
  using Column = std::vector<float>;

  std::size_t count = 0;
  /// Points are alike if these are. Differences count up to 1, so whole numbers act as categories.
  std::vector<Column> features;
  /// The score is expected to rise in proportion to these.
  std::vector<Column> trends;
};

/// What is assumed before any score is known.
struct Hyperpriors {
  struct Slope {
    float mean = 0;
    float deviation = 1;
  };

  std::vector<float> weights;  ///< By feature: the squared distance that a difference of 1 makes.
  std::vector<Slope> slopes;   ///< By trend.
};

/// What a model expects of some candidates, kept up to date while a batch is chosen among them.
class Posterior {
 public:
  struct State;
  explicit Posterior(std::unique_ptr<State> state);
  ~Posterior();

  /// By candidate: the expected improvement on the best score.
  std::vector<float> improvements() const;

  /// Takes the candidate as being evaluated, and as sure to get the score that is expected of it. That
  /// makes its surroundings less promising.
  void assume(std::size_t candidate);

 private:
  std::unique_ptr<State> state_;
};

/// Regression with a Matérn 3/2 kernel that has a weight for each feature, plus linear trends. Scores should
/// have a spread of about 1; higher is better. Time is cubic in their number.
class GaussianProcess {
 public:
  explicit GaussianProcess(Hyperpriors hyperpriors);

  /// Replaces the data, and takes `steps` more steps towards the most probable weights and noise.
  void fit(ModelInputs inputs, std::span<const float> scores, int steps);

  /// These need a fit with at least one score.
  std::vector<float> predict(const ModelInputs& candidates) const;
  Posterior posterior(ModelInputs candidates) const;

  std::vector<float> weights() const;

  struct Fit;

 private:
  /// The logarithm of a weight, of the signal's variance or of the noise's.
  struct Hyperparameter {
    float value, expected, deviation;
    float step = 0, last_slope = 0;
  };

  void gradient_step(const Fit& fit);

  std::vector<Hyperpriors::Slope> slopes_;
  std::vector<Hyperparameter> hyperparameters_;  ///< The weights, then signal, then noise.
  std::shared_ptr<const Fit> fit_;
};

}  // namespace warptune
