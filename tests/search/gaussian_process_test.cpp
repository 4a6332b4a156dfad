#include "tuner/search/gaussian_process.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "tuner/search/feature_encoder.hpp"

namespace warptune {
namespace {

/// A grid of `side` by `side` points in the unit square.
ModelInputs square_grid(int side) {
  ModelInputs inputs{.features = {{}, {}}};
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column, ++inputs.count) {
      inputs.features[0].push_back(static_cast<float>(row) / static_cast<float>(side - 1));
      inputs.features[1].push_back(static_cast<float>(column) / static_cast<float>(side - 1));
    }
  }
  return inputs;
}

TEST(GaussianProcess, InterpolatesAndLearnsWhichFeatureMatters) {
  const ModelInputs inputs = square_grid(7);
  std::vector<float> scores;
  for (const float x : inputs.features[0]) scores.push_back(std::sin(6 * x));
  GaussianProcess model({.weights = {1, 1}});
  model.fit(inputs, scores, 30);
  EXPECT_GT(model.weights()[0], 20 * model.weights()[1]);
  const ModelInputs between = square_grid(10);
  const std::vector<float> predicted = model.predict(between);
  for (std::size_t i = 0; i < between.count; ++i)
    EXPECT_NEAR(predicted[i], std::sin(6 * between.features[0][i]), 0.1);
}

TEST(GaussianProcess, ExpectsLessImprovementNearAPointInFlight) {
  GaussianProcess model({.weights = {10}});
  model.fit({.count = 1, .features = {{0.5F}}}, std::vector{0.0F}, 0);
  Posterior posterior = model.posterior({.count = 3, .features = {{0, 0.02F, 0.98F}}});
  const std::vector<float> before = posterior.improvements();
  EXPECT_NEAR(before[1], before[2], 1e-3);
  posterior.assume(0);
  const std::vector<float> after = posterior.improvements();
  EXPECT_LT(after[1], before[1] / 4);
  EXPECT_GT(after[2], before[2] * 0.9);
}

TEST(GaussianProcess, SurvivesEqualPointsWithDifferentScores) {
  GaussianProcess model({.weights = {1}});
  model.fit({.count = 4, .features = {{0, 0, 0, 0}}}, std::vector{1.0F, -1.0F, 1.0F, -1.0F}, 20);
  EXPECT_NEAR(model.predict({.count = 1, .features = {{0}}})[0], 0, 0.01);
}

TEST(Scores, KeepTheOrderOfTimesWithFailuresLast) {
  const std::vector<float> scores = scores_of(std::vector<double>{3, INFINITY, 1, 3, 1e9});
  EXPECT_GT(scores[2], scores[0]);
  EXPECT_EQ(scores[0], scores[3]);
  EXPECT_GT(scores[0], scores[4]);
  EXPECT_GT(scores[4], scores[1]);
  EXPECT_THAT(scores_of(std::vector<double>{INFINITY, INFINITY}), ::testing::Each(0));
}

}  // namespace
}  // namespace warptune
