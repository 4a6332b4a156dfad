#include "db/spec/job.hpp"

#include <gmock/gmock.h>

#include "db/base/error.hpp"

namespace warptune {
namespace {

Argument array_of(const std::string& name, Role role) {
  return {name, role, TextTemplate("f32"), {}, Expression("n")};
}

/// `steps` launches that each read `from` and write `to`, which then trade names.
Spec ping_pong(Role role) {
  Spec spec;
  spec.arguments = {array_of("from", role), array_of("to", Role::Scratch)};
  Launch launch{TextTemplate("step")};
  launch.grid[1] = Expression("n");
  launch.arguments = {"to", "from"};
  launch.repeat = Expression("steps");
  launch.swap = {"from", "to"};
  spec.launches = {launch};
  return spec;
}

Job job_of(const Spec& spec, const std::string& size) {
  return make_job(spec, make_scope(spec, typical_gpu(90), parse_problem(size), {}));
}

std::size_t last_written(const Job& job) {
  const Step& step = job.timed.back();
  return step.buffer_in(step.repeat - 1, std::get<std::size_t>(step.operands[0]));
}

TEST(Jobs, EndInTheOutputWithoutACopy) {
  for (const char* size : {"n=4,steps=1", "n=4,steps=2", "n=4,steps=7"}) {
    const Job job = job_of(ping_pong(Role::Output), size);
    EXPECT_EQ(last_written(job), 0) << size;
    EXPECT_TRUE(job.copies.empty());
  }
}

TEST(Jobs, CopyBackOnlyWhereAFilledArrayEndsElsewhere) {
  EXPECT_TRUE(job_of(ping_pong(Role::InOut), "n=4,steps=2").copies.empty());
  const Job odd = job_of(ping_pong(Role::InOut), "n=4,steps=3");
  EXPECT_EQ(std::get<std::size_t>(odd.timed[0].operands[1]), 0);
  EXPECT_THAT(odd.copies, ::testing::ElementsAre(std::pair<std::size_t, std::size_t>(0, last_written(odd))));
}

TEST(Jobs, NameTheLimitThatTheyBreak) {
  EXPECT_EQ(broken_limit(job_of(ping_pong(Role::Output), "n=65535,steps=1"), typical_gpu(90)), std::nullopt);
  EXPECT_EQ(broken_limit(job_of(ping_pong(Role::Output), "n=65536,steps=1"), typical_gpu(90)),
            "grid y is 65536, outside 1 to 65535");
}

TEST(Jobs, RefuseAScalarThatWouldWrap) {
  Spec spec = ping_pong(Role::Output);
  spec.arguments.push_back({"n", Role::Scalar, TextTemplate("i32"), Expression("n")});
  spec.launches[0].arguments.emplace_back("n");
  EXPECT_THAT(
      [&] { job_of(spec, "n=2147483648,steps=1"); },
      ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("argument 'n': 2147483648 does not fit")));
}

TEST(Scopes, PinAnInactiveParameterToItsDefault) {
  Spec spec;
  spec.parameters = {{"KIND", {"plain", "tiled"}, "plain"},
                     {"PAD", {false, true}, false, Expression("KIND == 'tiled'")},
                     {"GRID", {std::int64_t{1}}, std::int64_t{1}, {}, false}};
  const auto scope = [&](const char* text) { return make_scope(spec, {}, {}, parse_bindings(text)); };
  EXPECT_EQ(broken_rule(spec, scope("KIND=tiled,PAD=true")), std::nullopt);
  EXPECT_NE(broken_rule(spec, scope("KIND=plain,PAD=true")), std::nullopt);
  using ::testing::Pair;
  EXPECT_THAT(macros(spec, scope("KIND=tiled,PAD=true")),
              ::testing::ElementsAre(Pair("KIND", "tiled"), Pair("KIND_tiled", "1"), Pair("PAD", "1")));
}

}  // namespace
}  // namespace warptune
