#include "tuner/worker/sample_count.hpp"

#include <gtest/gtest.h>

namespace warptune {
namespace {

/// Returns how many samples are taken in all of a candidate whose interval stays `width` of its time wide.
int total_samples(double time_us, double width, double best_us) {
  Timing timing;
  while (const int wanted = samples_wanted(timing, time_us, best_us))
    timing = {time_us, time_us * (1 - width / 2), time_us * (1 + width / 2), timing.samples + wanted};
  return timing.samples;
}

TEST(SampleCount, SpendsSamplesOnlyOnPossibleWinners) {
  EXPECT_EQ(samples_wanted({}, 90'000, 5000), 0) << "long and far behind: its verified run will do";
  EXPECT_EQ(samples_wanted({60, 59, 61, 3}, 60, 50), 0) << "clearly behind";
  EXPECT_GT(samples_wanted({50, 50, 50, 3}, 50, 50), 0) << "three samples can agree by chance";
  EXPECT_GT(samples_wanted({51, 49, 53, 7}, 50, 50), 0) << "uncertain";
  EXPECT_EQ(samples_wanted({50, 49.9, 50.1, 7}, 50, 50), 0) << "certain";
  EXPECT_EQ(samples_wanted({51, 40, 60, 15}, 50, 50), 0) << "never certain";
}

TEST(SampleCount, LongerRunsNeedFewerSamples) {
  EXPECT_EQ(total_samples(50, 0, 0), 7);
  EXPECT_EQ(total_samples(500, 0, 0), 4);
  EXPECT_EQ(total_samples(5000, 0, 0), 2);
}

TEST(SampleCount, NoisySamplingEndsAtTheMaximumCountOrTime) {
  EXPECT_EQ(total_samples(50, 0.2, 0), 15);
  EXPECT_EQ(total_samples(1000, 0.2, 0), 8);
}

TEST(SampleCount, OnlyALongRunIsJudgedWithoutASample) {
  EXPECT_EQ(total_samples(100, 0, 10), 3);
  EXPECT_EQ(total_samples(1000, 0, 10), 2);
  EXPECT_EQ(total_samples(3000, 0, 10), 0);
  EXPECT_EQ(total_samples(3000, 0, 2500), 2);
}

}  // namespace
}  // namespace warptune
