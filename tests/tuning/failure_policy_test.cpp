#include "tuner/tuning/failure_policy.hpp"

#include <gmock/gmock.h>

namespace warptune {
namespace {

class FailurePolicies : public ::testing::Test {
 protected:
  static constexpr std::int64_t default_id = 0, finalist_id = 1;

  static Config config(std::int64_t id) { return {{"id", id}}; }
  static Result result(std::int64_t id, Status status) { return {config(id), status}; }

  FailurePolicy policy{{config(default_id), {config(finalist_id)}}, [this](const Result& result) {
                         const auto id = std::get<std::int64_t>(*result.config.find("id"));
                         stored.push_back(id);
                         if (result.inconclusive) inconclusive.push_back(id);
                       }};
  std::vector<std::int64_t> stored, inconclusive;
};

TEST_F(FailurePolicies, HoldFailuresBackUntilTheDefaultPasses) {
  policy.wait_for_default();
  policy.add(result(5, Status::CompileFailed));
  policy.add(result(6, Status::Ok));
  EXPECT_THAT(stored, ::testing::ElementsAre(6));
  policy.add(result(default_id, Status::Ok));
  policy.add(result(7, Status::Crashed));
  EXPECT_THAT(stored, ::testing::ElementsAre(6, default_id, 5, 7));
}

TEST_F(FailurePolicies, RememberNoFailureIfTheDefaultFailsAndNothingPasses) {
  policy.wait_for_default();
  policy.add(result(5, Status::CompileFailed));
  policy.add(result(default_id, Status::CompileFailed));
  EXPECT_THAT(stored, ::testing::IsEmpty());
  policy.flush();
  EXPECT_THAT(inconclusive, ::testing::ElementsAre(5, default_id));
}

TEST_F(FailurePolicies, RememberFailuresBesideAFailingDefaultOnceACandidatePasses) {
  policy.wait_for_default();
  policy.add(result(default_id, Status::Crashed));
  policy.add(result(5, Status::CompileFailed));
  policy.add(result(6, Status::Ok));
  EXPECT_THAT(stored, ::testing::ElementsAre(6, default_id, 5));
  EXPECT_THAT(inconclusive, ::testing::IsEmpty());
  EXPECT_EQ(policy.default_failure().value().status, Status::Crashed);
}

TEST_F(FailurePolicies, ExcuseAStoredFinalistOnlyFromAFailedCompile) {
  policy.add(result(5, Status::CompileFailed));
  policy.add(result(finalist_id, Status::WrongOutput));
  EXPECT_THAT(inconclusive, ::testing::IsEmpty());
  policy.add(result(finalist_id, Status::CompileFailed));
  EXPECT_THAT(inconclusive, ::testing::ElementsAre(finalist_id));
}

}  // namespace
}  // namespace warptune
