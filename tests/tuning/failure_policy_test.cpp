#include "tuner/tuning/failure_policy.hpp"

#include <gmock/gmock.h>

#include "db/base/error.hpp"

namespace warptune {
namespace {

class FailurePolicies : public ::testing::Test {
 protected:
  static constexpr std::int64_t default_id = 0, finalist_id = 1;

  static Config config(std::int64_t id) { return {{"id", id}}; }
  static Result result(std::int64_t id, Status status) { return {config(id), status}; }

  FailurePolicy make_policy(bool user_set_timeout) {
    return {{config(default_id), {config(finalist_id)}, user_set_timeout}, [this](const Result& result) {
              stored.push_back(std::get<std::int64_t>(*result.config.find("id")));
            }};
  }

  std::vector<std::int64_t> stored;
};

TEST_F(FailurePolicies, HoldFailuresBackUntilTheDefaultPasses) {
  FailurePolicy policy = make_policy(false);
  policy.wait_for_default();
  policy.add(result(5, Status::CompileFailed));
  policy.add(result(6, Status::Ok));
  EXPECT_THAT(stored, ::testing::ElementsAre(6));
  policy.add(result(default_id, Status::Ok));
  policy.add(result(7, Status::Crashed));
  EXPECT_THAT(stored, ::testing::ElementsAre(6, default_id, 5, 7));
}

TEST_F(FailurePolicies, DropHeldFailuresIfTheDefaultFailsToo) {
  FailurePolicy policy = make_policy(false);
  policy.wait_for_default();
  policy.add(result(5, Status::CompileFailed));
  EXPECT_THROW(policy.add(result(default_id, Status::CompileFailed)), InputError);
  EXPECT_THAT(stored, ::testing::ElementsAre(default_id));
}

TEST_F(FailurePolicies, ExcuseAStoredFinalistOnlyFromTheUsersTimeout) {
  FailurePolicy with_timeout = make_policy(true);
  with_timeout.add(result(finalist_id, Status::TimedOut));
  with_timeout.add(result(5, Status::TimedOut));
  EXPECT_THAT(stored, ::testing::ElementsAre(5));
  with_timeout.add(result(finalist_id, Status::WrongOutput));
  make_policy(false).add(result(finalist_id, Status::TimedOut));
  EXPECT_THAT(stored, ::testing::ElementsAre(5, finalist_id, finalist_id));
}

}  // namespace
}  // namespace warptune
