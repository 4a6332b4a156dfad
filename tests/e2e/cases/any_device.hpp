#pragma once

#include "tests/e2e/fixture/command_fixture.hpp"

namespace warptune::testing {

/// Defined by the test program that these cases are linked into.
Target target_of_suite();

inline void PrintTo(Target target, std::ostream* out) { *out << (target == Target::Cpu ? "cpu" : "gpu"); }

class AnyDevice : public CommandFixture, public ::testing::WithParamInterface<Target> {
 protected:
  AnyDevice() : CommandFixture(GetParam()) {}
};

/// Runs the tests of an AnyDevice fixture, as On/Suite.Test/cpu or On/Suite.Test/gpu.
#define WARPTUNE_ON_SUITE_TARGET(Suite)                                     \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values(target_of_suite()), \
                           ::testing::PrintToStringParamName())

}  // namespace warptune::testing
