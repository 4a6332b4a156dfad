#include <gmock/gmock.h>

#include <atomic>
#include <thread>
#include <warptune/lookup.hpp>

#include "tests/lookup/exported_symbols.hpp"
#include "tests/lookup/scale.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;

class Library : public ::testing::Test {
 protected:
  Library() {
    add(file_, {tuned("1024x1024", {timed(tile(128, 4), 10), timed(tile(64), 11)})}, {scale_spec()});
    request_.gpu = "Big";
  }

  static warptune_status status_of_opening(const std::filesystem::path& file) {
    warptune_db* db = nullptr;
    const warptune_status status = warptune_open(file.c_str(), &db);
    EXPECT_EQ(db == nullptr, status != WARPTUNE_OK);
    if (db == nullptr) {
      EXPECT_THAT(warptune_last_error(), HasSubstr(file.string()));
    }
    warptune_close(db);
    return status;
  }

  warptune_status status_of_asking(const warptune_request& request) const {
    try {
      Database(file_).lookup(request);
      return WARPTUNE_OK;
    } catch (const Failure& failure) {
      return failure.status();
    }
  }

  ScratchDir dir_;
  std::string file_ = dir_ / "a.db";
  Request request_{"scale"};
};

TEST_F(Library, ARequestMayLimitTheDistanceUnlessItsStructIsTooOld) {
  request_.size = "4096x1024";
  EXPECT_EQ(Database(file_).lookup(request_).distance(), 2);
  request_.max_distance = 1.5;
  EXPECT_EQ(status_of_asking(request_), WARPTUNE_NO_ANSWER);
  request_.max_distance = -1;
  EXPECT_EQ(status_of_asking(request_), WARPTUNE_INVALID_ARGUMENT);
  request_.struct_size = offsetof(warptune_request, max_distance);
  EXPECT_EQ(status_of_asking(request_), WARPTUNE_OK);
}

TEST_F(Library, AnAnswerHasEverythingForTheCallersSizeAndOutlivesItsDatabase) {
  const Answer answer = Database(file_).lookup("scale", {2000, 1000}, "type=f32", "Big");
  EXPECT_EQ(answer.match(), WARPTUNE_MATCH_NEAREST_SIZE);
  EXPECT_EQ(answer.time_us(), 10);
  EXPECT_EQ(answer.source_gpu(), big_gpu().name);
  EXPECT_EQ(answer.source_size(), "rows=1024,cols=1024,type=f32");
  EXPECT_FALSE(answer.stale());
  EXPECT_EQ(answer.integer("TILE"), 128);
  EXPECT_EQ(answer.number("VEC"), 4);
  EXPECT_EQ(answer.text("VEC"), "4");
  EXPECT_THROW(answer.integer("NONE"), Failure);
  EXPECT_STREQ(warptune_answer_parameter_name(answer.get(), 1), "VEC");
  EXPECT_EQ(warptune_answer_parameter_name(answer.get(), 2), nullptr);
  EXPECT_STREQ(answer.launch().kernel, "scale");
  EXPECT_THAT(answer.launch().grid, ::testing::ElementsAre(3907, 1, 1));
  EXPECT_THAT(answer.launch().block, ::testing::ElementsAre(128, 1, 1));
  EXPECT_EQ(answer.launch().shared_bytes, 12800);
  EXPECT_THROW(answer.launch(1), Failure);
  EXPECT_EQ(answer.defines(), "-DTILE=128 -DVEC=4 -DREAL=float -DREAL_float=1");
}

TEST_F(Library, EveryFieldOfARequestKeepsItApartFromARememberedOne) {
  const Database db(file_);
  const std::string plain(db.lookup(request_).json());
  const std::int64_t rows = 5;
  std::vector<warptune_request> changed(8, request_);
  changed[0].size = "64x64";
  changed[1].dimensions = &rows;
  changed[1].dimension_count = 1;
  changed[2].gpu = "Other";
  changed[3].where = "TILE=64";
  changed[4].fingerprint = "edited";
  changed[5].driver = "1";
  changed[6].compiler = "1";
  changed[7].alignment = 4;
  for (const warptune_request& request : changed) EXPECT_NE(db.lookup(request).json(), plain);
  changed[0].accept = WARPTUNE_MATCH_EXACT;
  EXPECT_THROW(db.lookup(changed[0]), Failure);
  EXPECT_EQ(db.lookup(request_).json(), plain);
}

TEST_F(Library, BadRequestsGetTheirCodes) {
  const auto with = [&](const std::function<void(warptune_request&)>& change) {
    warptune_request request = request_;
    change(request);
    return status_of_asking(request);
  };
  const std::int64_t zero = 0;
  using R = warptune_request;
  EXPECT_EQ(with([](R& r) { r.kernel = "none"; }), WARPTUNE_UNKNOWN_KERNEL);
  EXPECT_EQ(with([](R& r) { r.size = "13x13"; }), WARPTUNE_NO_ANSWER);
  for (const auto& change : std::vector<std::function<void(R&)>>{
           [](R& r) { r.kernel = nullptr; }, [](R& r) { r.struct_size = 0; }, [](R& r) { r.size = "big"; },
           [](R& r) { r.where = "TILE"; }, [](R& r) { r.accept = 9; }, [](R& r) { r.alignment = -1; },
           [](R& r) { r.arch = 80; }, [](R& r) { r.cache = "hot"; }, [](R& r) { r.dimension_count = 1; },
           [&](R& r) { r.dimensions = &zero, r.dimension_count = 1; }}) {
    EXPECT_EQ(with(change), WARPTUNE_INVALID_ARGUMENT);
  }
}

TEST_F(Library, NullHandlesAreHarmless) {
  warptune_answer* answer = nullptr;
  std::int64_t value = 0;
  EXPECT_EQ(warptune_open(file_.c_str(), nullptr), WARPTUNE_INVALID_ARGUMENT);
  EXPECT_EQ(warptune_lookup(nullptr, &request_, &answer), WARPTUNE_INVALID_ARGUMENT);
  EXPECT_EQ(warptune_answer_int(nullptr, "TILE", &value), WARPTUNE_INVALID_ARGUMENT);
  EXPECT_STREQ(warptune_answer_json(nullptr), "");
  EXPECT_EQ(warptune_answer_launch(nullptr, 0), nullptr);
  warptune_answer_free(nullptr);
  warptune_close(nullptr);
}

TEST_F(Library, UnusableFilesGetTheirCodes) {
  EXPECT_EQ(status_of_opening(dir_ / "none"), WARPTUNE_DB_MISSING);
  EXPECT_EQ(status_of_opening(dir_.write("text", std::string(999, 'x'))), WARPTUNE_DB_DAMAGED);
  sql(dir_.write("newer", contents_of(file_)), "PRAGMA user_version = 999");
  EXPECT_EQ(status_of_opening(dir_ / "newer"), WARPTUNE_DB_NEWER);
  sql(file_, R"(UPDATE specs SET rules = '{"format_version":2,' || substr(rules, 2))");
  EXPECT_EQ(status_of_asking(request_), WARPTUNE_DB_NEWER);
  sql(file_, "UPDATE specs SET rules = '{'");
  EXPECT_EQ(status_of_asking(request_), WARPTUNE_DB_DAMAGED);
  const PlainSqlite other(file_);
  other("BEGIN EXCLUSIVE");
  EXPECT_EQ(status_of_opening(file_), WARPTUNE_DB_LOCKED);
}

TEST_F(Library, AnswersFromTheFirstReleasesDatabase) {
  const Database db(source_dir() / "tests/store/format_1.db");
  EXPECT_EQ(db.lookup("scale", "2048x2048", "Big").launch().grid[0], 8192);
  EXPECT_EQ(db.lookup("x'); DROP TABLE runs; --", nullptr, "Big").defines(),
            "-DB=1 -DF=2.0 -DI=-5000000000 '-DS=it'\\''s \"naïve\"\n'");
}

TEST_F(Library, ThreadsShareAHandleAndItsAnswersBeyondTheCacheCapacity) {
  const Database db(file_);
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      for (std::int64_t i = 0; i < 1100; ++i) {
        // Threads ask the same in pairs. Odd sizes read runners-up from the file.
        const std::int64_t cols = 10'000 * (thread / 2) + 100 + i;
        const Answer answer = db.lookup("scale", {512, cols}, nullptr, "Big");
        wrong += answer.launch().grid[0] != (cols % 4 == 0 ? cols : 8 * cols) ? 1 : 0;
        if (i % 100 != 0) continue;
        wrong += answer.text("VEC") != "4" ? 1 : 0;
        const std::string name = "kernel" + std::to_string(thread);
        EXPECT_THAT([&] { db.lookup(name.c_str()); }, ::testing::ThrowsMessage<Failure>(HasSubstr(name)));
      }
      wrong += Database(file_).lookup(request_).integer("TILE") != 128 ? 1 : 0;
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(wrong, 0);
}

// What follows is promised to programs that are already compiled. Add to it; never change it.

TEST(LookupAbi, ExportsTheseSymbolsAndNeedsNoCuda) {
  EXPECT_EQ(
      exported_symbols("libwarptune.so", "WARPTUNE_1"),
      "answer_defines answer_float answer_free answer_int answer_json answer_launch answer_launch_count "
      "answer_match answer_parameter_count answer_parameter_name answer_source_gpu answer_source_size "
      "answer_stale answer_stale_reason answer_text answer_time_us answer_toolchain_change close "
      "last_error lookup open version");
  EXPECT_EQ(exported_symbols("libwarptune.so", "WARPTUNE_2"),
            "answer_caveat answer_caveat_count answer_checked_size answer_checked_size_count answer_distance "
            "answer_kernel_time_us answer_max_error lookup_any_launch parse_arch refresh");
  const std::string needs =
      run_program({"/usr/bin/env", "readelf", "-d", build_dir() / "lib/libwarptune.so"}).out;
  EXPECT_THAT(needs, HasSubstr("[libwarptune.so.1]"));
  EXPECT_THAT(needs, ::testing::Not(::testing::ContainsRegex("libcuda|libnv")));
}

TEST(LookupAbi, KeepsItsLayoutsAndNumbers) {
  using R = warptune_request;
  EXPECT_THAT(
      (std::vector{offsetof(R, kernel), offsetof(R, size), offsetof(R, dimensions),
                   offsetof(R, dimension_count), offsetof(R, gpu), offsetof(R, where),
                   offsetof(R, fingerprint), offsetof(R, driver), offsetof(R, compiler), offsetof(R, cache),
                   offsetof(R, objective), offsetof(R, alignment), offsetof(R, arch), offsetof(R, accept)}),
      ::testing::ElementsAre(8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 108));
  using G = warptune_geometry;
  EXPECT_THAT(
      (std::vector{offsetof(G, grid), offsetof(G, block), offsetof(G, shared_bytes), offsetof(G, repeat)}),
      ::testing::ElementsAre(8, 20, 32, 40));
  EXPECT_THAT(
      (std::vector<int>{WARPTUNE_OK, WARPTUNE_NO_ANSWER, WARPTUNE_UNKNOWN_KERNEL, WARPTUNE_INVALID_ARGUMENT,
                        WARPTUNE_DB_MISSING, WARPTUNE_DB_LOCKED, WARPTUNE_DB_DAMAGED, WARPTUNE_DB_NEWER,
                        WARPTUNE_IO_ERROR, WARPTUNE_OUT_OF_MEMORY, WARPTUNE_FAILED}),
      ::testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
  EXPECT_THAT((std::vector<int>{WARPTUNE_MATCH_DEFAULT, WARPTUNE_MATCH_SIMILAR_GPU,
                                WARPTUNE_MATCH_NEAREST_SIZE, WARPTUNE_MATCH_EXACT}),
              ::testing::ElementsAre(0, 1, 2, 3));
}

}  // namespace
}  // namespace warptune::testing
