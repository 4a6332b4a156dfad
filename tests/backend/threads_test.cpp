// The threads of a local backend and of a group, on the CPU device. ThreadSanitizer runs these tests too.

#include <gmock/gmock.h>

#include <cstdlib>

#include "db/spec/format/builtin.hpp"
#include "tests/support/places.hpp"
#include "tuner/backend/group/gpu_group.hpp"
#include "tuner/backend/local/local_backend.hpp"

namespace warptune {
namespace {

class BackendThreads : public ::testing::Test {
 protected:
  BackendThreads() {
    setenv("WARPTUNE_WORKER", (testing::build_dir() / "bin/warptune-cpu-worker").c_str(), 0);
    setenv("WARPTUNE_CACHE_DIR", (folder_ / "cache").c_str(), 1);
  }

  /// Measures four candidates on the devices, submits and cancels them again, and returns their results.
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
    const auto evaluator = models.at(0)->open(task);
    for (const char* rows : {"2", "4", "8", "16"})
      evaluator->submit(
          completed(*spec, parse_bindings(std::string("VARIANT=naive,BLOCK_ROWS=") + rows)).value());
    std::vector<Result> all;
    while (all.size() < 4) {
      for (const Result& result : evaluator->collect(0.01))
        evaluator->note_best(all.emplace_back(result).timing.median_us);
      EXPECT_FALSE(evaluator->conditions().contended);
    }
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
