// Two programs whose kernels have the same name, as libwarptune answers them.

#include <gmock/gmock.h>

#include <warptune/lookup.hpp>

#include "tests/lookup/scale.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

class SharedName : public ::testing::Test {
 protected:
  /// Stores a run that is later than all before it.
  void store(const StoredSpec& version, const std::string& size, std::vector<Result> results) {
    const std::size_t finalists = results.front().timed() ? 1 : 0;
    RunRecord record = sample_record(std::to_string(clock_), clock_, std::move(results), finalists);
    ++clock_;
    record.run.fingerprint = version.fingerprint;
    record.run.problem = parse_problem(size, from_stored(version));
    add(file_, {record}, {version});
  }

  static Request request_for(const StoredSpec* version, const char* size) {
    Request request("scale");
    request.gpu = "Big";
    request.size = size;
    if (version != nullptr) request.fingerprint = version->fingerprint.c_str();
    return request;
  }

  static std::string described(const Answer& answer, const char* parameter = "TILE") {
    const std::array<std::string, 4> matches{"default", "similar_gpu", "nearest_size", "exact"};
    return matches.at(answer.match()) + " " + std::to_string(answer.integer(parameter)) +
           (answer.stale() ? " stale" : "");
  }

  std::string answer(const StoredSpec* version, const char* size, const char* parameter = "TILE") const {
    return described(Database(file_).lookup(request_for(version, size)), parameter);
  }

  ScratchDir dir_;
  std::string file_ = dir_ / "results.db";
  const StoredSpec first_ = scale_spec(), second_ = stored_spec(scale_rules, "// another program's");
  std::int64_t clock_ = 1;
};

TEST_F(SharedName, EachVersionGetsItsOwnWinnerAndTheNameGetsTheOneTunedLast) {
  store(first_, "1024x1024", {timed(tile(64), 10)});
  store(second_, "1024x1024", {timed(tile(256), 5)});
  EXPECT_EQ(answer(&first_, "1024x1024"), "exact 64");
  EXPECT_EQ(answer(&second_, "1024x1024"), "exact 256");
  EXPECT_EQ(answer(nullptr, "1024x1024"), "exact 256");

  store(first_, "1024x1024", {timed(tile(128), 8)});
  EXPECT_EQ(answer(&first_, "1024x1024"), "exact 128");
  EXPECT_EQ(answer(&second_, "1024x1024"), "exact 256");
  EXPECT_EQ(answer(nullptr, "1024x1024"), "exact 128");
}

TEST_F(SharedName, AnOwnWinnerOfAnotherSizeComesBeforeAStaleOneOfThisSize) {
  store(first_, "1024x1024", {timed(tile(64), 10)});
  store(second_, "1024x1024", {timed(tile(256), 5)});
  store(second_, "64x64", {timed(tile(32), 1)});
  EXPECT_EQ(answer(&first_, "64x64"), "nearest_size 64");
  Request only_exact = request_for(&first_, "64x64");
  only_exact.accept = WARPTUNE_MATCH_EXACT;
  EXPECT_EQ(described(Database(file_).lookup(only_exact)), "exact 32 stale");
}

TEST_F(SharedName, PinsAndFailuresApplyToAReplacedWinner) {
  store(first_, "1024x1024", {timed(tile(64), 10), timed(tile(128), 11), timed(tile(32), 12)});
  store(first_, "512x512", {failed(tile(64))});
  store(second_, "1024x1024", {timed(tile(32), 5), failed(tile(64))});
  EXPECT_EQ(answer(&first_, "1024x1024"), "exact 64");
  EXPECT_EQ(answer(&first_, "512x512"), "nearest_size 128");
  Request pinned = request_for(&first_, "1024x1024");
  pinned.where = "TILE=32";
  EXPECT_EQ(Database(file_).lookup(pinned).time_us(), 12);
}

TEST_F(SharedName, TheVersionsMayHaveOtherParametersDimensionsAndLabels) {
  const auto version_with = [](const std::string& size_keys) {
    const std::string rules = R"({"name": "scale", "source": "scale.cu", "parameters": {"THREADS": [32, 96]},
      "arguments": [{"name": "out", "role": "output", "type": "f32", "count": 96}],
      "launches": [{"kernel": "scale", "grid": 1, "block": "THREADS"}], )" +
                              size_keys + "}";
    return stored_spec(rules.c_str(), "// " + size_keys);
  };
  const StoredSpec same_size =
      version_with(R"("dimensions": {"rows": 1, "cols": 1}, "labels": {"type": ["f32"]})");
  const StoredSpec other_size = version_with(R"("dimensions": {"n": 1}, "labels": {"mode": ["a", "b"]})");
  Config threads;
  threads.set("THREADS", std::int64_t{96});
  store(other_size, "n=8,mode=b", {timed(threads, 1)});
  store(first_, "1024x1024", {timed(tile(64), 10)});
  store(same_size, "1024x1024", {timed(threads, 5)});
  EXPECT_EQ(answer(&first_, "1024x1024"), "exact 64");
  EXPECT_EQ(answer(&first_, "1024x512"), "nearest_size 64");
  EXPECT_EQ(answer(&other_size, "n=8,mode=b", "THREADS"), "exact 96");
  EXPECT_EQ(answer(nullptr, "1024x1024", "THREADS"), "exact 96");
}

TEST_F(SharedName, AnOpenHandleKeepsItsWinnerWhenTheOtherProgramTunes) {
  store(first_, "1024x1024", {timed(tile(64), 10)});
  Database db(file_);
  store(second_, "1024x1024", {timed(tile(256), 5)});
  EXPECT_TRUE(db.refresh());
  store(second_, "1024x1024", {timed(tile(128), 4)});
  EXPECT_EQ(described(db.lookup(request_for(&first_, "1024x1024"))), "exact 64");
}

TEST_F(SharedName, PruningDeletesAReplacedWinner) {
  store(first_, "1024x1024", {timed(tile(64), 10)});
  store(second_, "1024x1024", {timed(tile(256), 5)});
  Store(file_, Store::Access::Write).prune(std::nullopt, false);
  EXPECT_EQ(answer(&first_, "1024x1024"), "exact 256 stale");
}

}  // namespace
}  // namespace warptune::testing
