#include "tuner/search/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "db/base/precondition.hpp"

namespace warptune {

namespace {

using Matrix = Eigen::MatrixXf;
using Vector = Eigen::VectorXf;
using FloatArray = Eigen::ArrayXf;

constexpr float offset_variance = 4;

/// Predictions widen their uncertainty by this factor, because a kernel's time has jumps that a smooth model
/// does not expect.
constexpr float uncertainty_scale = 1.9F;

/// This is added to the fitted noise, to keep the factorisation well conditioned in single precision.
constexpr float min_noise = 2e-3F;

Eigen::Index signed_size(std::size_t size) { return static_cast<Eigen::Index>(size); }

Eigen::Map<const FloatArray> view(std::span<const float> column) {
  return {column.data(), signed_size(column.size())};
}

struct Covariance {
  std::vector<float> weights;
  std::vector<Hyperpriors::Slope> slopes;
  float signal = 1;
  float noise = 0;

  /// Returns the distance from each of `points` to one of `others`, scaled for the Matérn function.
  FloatArray distances(const ModelInputs& points, const ModelInputs& others, std::size_t other) const {
    FloatArray squares = FloatArray::Zero(signed_size(points.count));
    const auto term = [&](std::size_t f) {
      return weights[f] * (view(points.features[f]) - others.features[f][other]).square().min(1.0F);
    };
    // Four features are added at a time, which saves most of the passes over the sums.
    std::size_t f = 0;
    for (; f + 4 <= weights.size(); f += 4)
      squares = squares + term(f) + term(f + 1) + term(f + 2) + term(f + 3);
    for (; f < weights.size(); ++f) squares += term(f);
    return (3 * squares).sqrt();
  }

  FloatArray between(const ModelInputs& points, const ModelInputs& others, std::size_t other,
                     const FloatArray& distance) const {
    FloatArray result = signal * (1 + distance) * (-distance).exp() + offset_variance;
    for (std::size_t t = 0; t < slopes.size(); ++t) {
      result += slopes[t].deviation * slopes[t].deviation * others.trends[t][other] * view(points.trends[t]);
    }
    return result;
  }

  /// Returns the covariances, with one row for each of `points` and one column for each of `others`.
  Matrix between(const ModelInputs& points, const ModelInputs& others) const {
    Matrix result(signed_size(points.count), signed_size(others.count));
    for (std::size_t other = 0; other < others.count; ++other) {
      result.col(signed_size(other)) = between(points, others, other, distances(points, others, other));
    }
    return result;
  }

  FloatArray means(const ModelInputs& points) const {
    FloatArray result = FloatArray::Zero(signed_size(points.count));
    for (std::size_t t = 0; t < slopes.size(); ++t) result += slopes[t].mean * view(points.trends[t]);
    return result;
  }

  FloatArray variances(const ModelInputs& points) const {
    FloatArray result = FloatArray::Constant(signed_size(points.count), signal + offset_variance);
    for (std::size_t t = 0; t < slopes.size(); ++t)
      result += (slopes[t].deviation * view(points.trends[t])).square();
    return result;
  }
};

}  // namespace

struct GaussianProcess::Fit {
  ModelInputs inputs;
  Covariance covariance;
  Matrix distances;
  Eigen::LLT<Matrix> factor;
  Vector coefficients;  ///< A prediction is the sum of these, weighted by covariance.
  float best_score = 0;

  void solve(std::span<const float> scores) {
    const Eigen::Index count = signed_size(inputs.count);
    Matrix matrix(count, count);
    distances.resize(count, count);
    for (std::size_t i = 0; i < inputs.count; ++i) {
      const FloatArray distance = covariance.distances(inputs, inputs, i);
      distances.col(signed_size(i)) = distance;
      matrix.col(signed_size(i)) = covariance.between(inputs, inputs, i, distance);
    }
    float jitter = covariance.noise;
    do {
      matrix.diagonal().array() += jitter;
      factor.compute(matrix);
      jitter *= 10;
    } while (factor.info() != Eigen::Success);
    coefficients = factor.solve((view(scores) - covariance.means(inputs)).matrix());
    best_score = view(scores).maxCoeff();
  }

  /// Returns the gradient of the log likelihood with respect to the logarithms of the weights, the signal and
  /// the noise.
  std::vector<float> gradient() const {
    const Eigen::Index count = signed_size(inputs.count);
    Matrix inverse = Matrix::Identity(count, count);
    factor.solveInPlace(inverse);
    const std::size_t features = inputs.features.size();
    std::vector<float> result(features + 2);
    // The matrices are symmetric, so the part below the diagonal stands for both halves.
    for (Eigen::Index j = 0; j < count; ++j) {
      const Eigen::Index below = count - j - 1;
      const auto distance = distances.col(j).tail(below).array();
      const FloatArray weight =
          (coefficients[j] * coefficients.tail(below) - inverse.col(j).tail(below)).array() *
          covariance.signal * (-distance).exp();
      for (std::size_t f = 0; f < features; ++f) {
        const auto column = view(inputs.features[f]);
        result[f] -= 1.5F * covariance.weights[f] *
                     (weight * (column.tail(below) - column[j]).square().min(1.0F)).sum();
      }
      const float diagonal_weight = (coefficients[j] * coefficients[j] - inverse(j, j)) / 2;
      result[features] += (weight * (1 + distance)).sum() + diagonal_weight * covariance.signal;
      result[features + 1] += diagonal_weight * (covariance.noise - min_noise);
    }
    return result;
  }
};

struct Posterior::State {
  ModelInputs candidates;
  Covariance covariance;
  /// This matrix times its transpose is the part of the candidates' covariance that the data explains.
  Matrix explained;
  std::vector<FloatArray> assumed;  ///< Each assumed candidate adds one more column to that matrix.
  FloatArray means, variances;
  float best_score = 0;
};

Posterior::Posterior(std::unique_ptr<State> state) : state_(std::move(state)) {}
Posterior::~Posterior() = default;

std::vector<float> Posterior::improvements(std::span<const float> shortfalls) const {
  const FloatArray deviations = state_->variances.max(1e-6F).sqrt() * uncertainty_scale;
  FloatArray z = (state_->means - state_->best_score) / deviations;
  if (!shortfalls.empty()) z += view(shortfalls) / deviations;
  // The closed form z Φ(z) + φ(z) cancels to zero in floating point for a poor candidate. This form
  // approximates the tail with a rational function, which is accurate to 1% and keeps poor candidates in
  // order.
  const FloatArray a = z.abs();
  const FloatArray tail = (-0.5F * a.square()).max(-80.0F).exp() *
                          (std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>) /
                          (1 + a * (a + 2 / (1.6F + a * (a + 0.4F) / (a + 1.3F))));
  const FloatArray result = deviations * (z.max(0.0F) + tail);
  return {result.begin(), result.end()};
}

void Posterior::assume(std::size_t candidate) {
  State& s = *state_;
  const Eigen::Index row = signed_size(candidate);
  FloatArray column = s.covariance.between(s.candidates, s.candidates, candidate,
                                           s.covariance.distances(s.candidates, s.candidates, candidate));
  const Vector own = s.explained.row(row);
  column.matrix().noalias() -= s.explained * own;
  for (const FloatArray& earlier : s.assumed) column -= earlier[row] * earlier;
  column /= std::sqrt(std::max(column[row], 0.0F) + s.covariance.noise);
  s.variances -= column.square();
  s.best_score = std::max(s.best_score, s.means[row]);
  s.assumed.push_back(std::move(column));
}

GaussianProcess::GaussianProcess(Hyperpriors hyperpriors) : slopes_(std::move(hyperpriors.slopes)) {
  const auto add = [&](float expected, float deviation) {
    hyperparameters_.push_back({std::log(expected), std::log(expected), deviation});
  };
  for (const float weight : hyperpriors.weights) add(weight, 1.1F);
  add(3, 0.5F);   // The signal.
  add(0.06F, 1);  // The noise, which also covers detail that is too fine to model.
}

void GaussianProcess::fit(ModelInputs inputs, std::span<const float> scores, int steps) {
  const auto fit = std::make_shared<Fit>();
  fit->inputs = std::move(inputs);
  for (Hyperparameter& parameter : hyperparameters_) parameter.step = std::max(parameter.step, 0.15F);
  for (int step = 0; step <= steps; ++step) {
    if (step != 0) gradient_step(*fit);
    fit->covariance = {.weights = weights(),
                       .slopes = slopes_,
                       .signal = std::exp(hyperparameters_[hyperparameters_.size() - 2].value),
                       .noise = std::exp(hyperparameters_.back().value) + min_noise};
    fit->solve(scores);
  }
  fit_ = fit;
}

/// Takes one step of resilient propagation (Rprop). It uses only the gradient's signs, so it needs no
/// learning rate.
void GaussianProcess::gradient_step(const Fit& fit) {
  const std::vector<float> gradient = fit.gradient();
  for (std::size_t i = 0; i < hyperparameters_.size(); ++i) {
    Hyperparameter& parameter = hyperparameters_[i];
    const float slope =
        gradient[i] - (parameter.value - parameter.expected) / (parameter.deviation * parameter.deviation);
    parameter.step = std::min(parameter.step * (slope * parameter.last_slope < 0 ? 0.5F : 1.3F), 0.7F);
    const float reach = 4 * parameter.deviation;
    parameter.value = std::clamp(parameter.value + std::copysign(parameter.step, slope),
                                 parameter.expected - reach, parameter.expected + reach);
    parameter.last_slope = slope;
  }
}

std::vector<float> GaussianProcess::weights() const {
  std::vector<float> result(hyperparameters_.size() - 2);
  for (std::size_t f = 0; f < result.size(); ++f) result[f] = std::exp(hyperparameters_[f].value);
  return result;
}

std::vector<float> GaussianProcess::distances_to_nearest(const ModelInputs& points,
                                                         const ModelInputs& others) const {
  const Covariance covariance{weights()};
  FloatArray nearest = FloatArray::Zero(signed_size(points.count));
  for (std::size_t other = 0; other < others.count; ++other) {
    const FloatArray distances = covariance.distances(points, others, other);
    nearest = other == 0 ? distances : FloatArray(nearest.min(distances));
  }
  nearest /= std::numbers::sqrt3_v<float>;
  return {nearest.begin(), nearest.end()};
}

std::vector<float> GaussianProcess::predict(const ModelInputs& candidates) const {
  precondition(fit_ != nullptr, "the model has been fitted");
  const Vector from_data = fit_->covariance.between(candidates, fit_->inputs) * fit_->coefficients;
  const FloatArray means = fit_->covariance.means(candidates) + from_data.array();
  return {means.begin(), means.end()};
}

Posterior GaussianProcess::posterior(ModelInputs candidates) const {
  precondition(fit_ != nullptr, "the model has been fitted");
  auto state = std::make_unique<Posterior::State>();
  state->covariance = fit_->covariance;
  state->best_score = fit_->best_score;
  state->explained = fit_->covariance.between(candidates, fit_->inputs);
  const Vector from_data = state->explained * fit_->coefficients;
  state->means = fit_->covariance.means(candidates) + from_data.array();
  fit_->factor.matrixU().solveInPlace<Eigen::OnTheRight>(state->explained);
  state->variances = fit_->covariance.variances(candidates);
  for (const auto& column : state->explained.colwise()) state->variances -= column.array().square();
  state->candidates = std::move(candidates);
  return Posterior(std::move(state));
}

}  // namespace warptune
