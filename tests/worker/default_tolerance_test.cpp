#include "tuner/worker/default_tolerance.hpp"

#include <gtest/gtest.h>

namespace warptune {
namespace {

TEST(DefaultTolerance, FollowsTheType) {
  EXPECT_EQ(default_tolerance(ElementType::F32, 1, 0).relative, 1e-4);
  EXPECT_EQ(default_tolerance(ElementType::F64, 1, 0).relative, 1e-10);
  EXPECT_EQ(default_tolerance(ElementType::I32, 1, 0).relative, 0);
  EXPECT_EQ(default_tolerance(ElementType::U8, 100, 0).absolute, 0);
}

TEST(DefaultTolerance, FollowsTheScale) {
  EXPECT_DOUBLE_EQ(default_tolerance(ElementType::BF16, 1e-4, 0).absolute, 4e-6);
  EXPECT_DOUBLE_EQ(default_tolerance(ElementType::F32, 1e3, 0).absolute, 0.2);
}

TEST(DefaultTolerance, IsATenthOfASmallStepButAllowsForRounding) {
  const ElementTolerance cut = default_tolerance(ElementType::F32, 1, 1e-4);
  EXPECT_DOUBLE_EQ(cut.absolute + cut.relative, 1e-5);
  EXPECT_EQ(default_tolerance(ElementType::F32, 1, 1e-9).relative, 0x1p-22);
}

}  // namespace
}  // namespace warptune
