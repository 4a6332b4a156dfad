// The threads of a local backend and of a group, on the CPU device. ThreadSanitizer runs these tests too.

#include <gmock/gmock.h>

#include <cstdlib>

#include "db/spec/format/builtin.hpp"
#include "tests/support/places.hpp"
#include "tuner/backend/group/gpu_group.hpp"
#include "tuner/backend/local/local_backend.hpp"
#include "tuner/tuning/search_loop.hpp"

namespace warptune {
namespace {

class BackendThreads : public ::testing::Test {
 protected:
  BackendThreads() {
    setenv("WARPTUNE_WORKER", (testing::build_dir() / "bin/warptune-cpu-worker").c_str(), 1);
    setenv("WARPTUNE_CACHE_DIR", (folder_ / "cache").c_str(), 1);
  }

  /// Searches on the devices, cancels a second search halfway, and returns the first one's results.
  static std::vector<Result> search_on(const char* devices, int count) {
    setenv("WARPTUNE_CPU_DEVICES", devices, 1);
    CompilePool pool(2);
    std::vector<std::unique_ptr<GpuBackend>> backends;
    backends.reserve(count);
    for (int ordinal = 0; ordinal < count; ++ordinal)
      backends.push_back(make_local_backend(ordinal, pool, [] { return false; }, [](const std::string&) {}));
    const auto models = group_by_model(std::move(backends), {});

    const auto spec = std::make_shared<const Spec>(builtin_spec("transpose").value());
    const Task task{spec, parse_problem("33x31", *spec)};
    const Space space(*spec, models.at(0)->info().device.gpu, task.problem, parse_bindings("VARIANT=naive"));
    const auto evaluator = models[0]->open(task);
    std::vector<Result> all;
    const auto keep = [&](std::span<Result> results) {
      all.insert(all.end(), results.begin(), results.end());
      EXPECT_FALSE(evaluator->conditions().contended);
    };
    run_search(space, *make_strategy("exhaustive", space, 0), *evaluator, {.max_evals = 4}, {keep});
    for (const Result& result : all) evaluator->submit(result.config);
    evaluator->cancel();
    EXPECT_FALSE(
        evaluator->answer({FinalsRequest::Kind::Verify, {all.at(0).config}, task.problem}).at(0).failure);
    return all;
  }

 private:
  testing::ScratchDir folder_;
};

auto four_timed_results() {
  return ::testing::AllOf(::testing::SizeIs(4), ::testing::Each(::testing::Property(&Result::timed, true)));
}

TEST_F(BackendThreads, FeedOneGpu) { EXPECT_THAT(search_on("A", 1), four_timed_results()); }

TEST_F(BackendThreads, ShareCandidatesInAGroup) { EXPECT_THAT(search_on("A,A", 2), four_timed_results()); }

}  // namespace
}  // namespace warptune
