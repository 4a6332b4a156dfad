#include "reports/html/page.hpp"

#include <algorithm>
#include <set>

#include "reports/analysis/row_limit.hpp"
#include "reports/html/html.hpp"
#include "tests/reports/stored_studies.hpp"

namespace warptune::testing {
namespace {

using namespace reports;

Page page_within(const std::vector<Study>& studies, std::size_t extra_bytes) {
  return make_page(studies, {}, {.max_bytes = make_page({}, {}, {}).html.size() + extra_bytes});
}

TEST(ReportHtml, KeepsTextAsText) {
  EXPECT_EQ(Html("<a href='x'>&\"µ\xff\x01").markup(), "&lt;a href=&#39;x&#39;&gt;&amp;&quot;µ��");
  EXPECT_EQ(Html::script_data(R"(["</script><!--"])").markup(), R"(["\u003c/script>\u003c!--"])");
  EXPECT_THAT(fill_template("notice.html", {{"text", "{{text}}"}}).markup(), HasSubstr(">{{text}}<"));
}

TEST(ReportPage, LetsNoStoredTextBecomeMarkup) {
  const std::vector<Study> studies = studies_of({run_named("</script><blink>")});
  const std::string html =
      make_page(studies, compare_studies(studies, studies, 0), {.before = "\"><blink>"}).html;
  EXPECT_EQ(html.find("<blink"), std::string::npos);
  EXPECT_NE(html.find("&lt;/script&gt;&lt;blink&gt;"), std::string::npos);
}

TEST(ReportPage, CarriesTheChartLibrarysLicenceWithIt) {
  const std::string html = make_page({}, {}, {}).html;
  EXPECT_EQ(html.find("Permission is hereby granted") != std::string::npos, has_charts());
  EXPECT_EQ(html.find("Chart.js v") != std::string::npos, has_charts());
}

TEST(ReportPage, LeavesCandidatesOutToFitAndSaysSo) {
  const std::vector<Study> studies = studies_of({wide_run("a1", 4000), blur_run("b2")});
  EXPECT_EQ(make_page(studies, {}, {}).omissions, "");

  const Page page = page_within(studies, 50'000);
  EXPECT_LE(page.html.size(), make_page({}, {}, {}).html.size() + 50'000);
  EXPECT_EQ(page.studies_left_out, 0);
  EXPECT_GT(page.candidates_left_out, 0);
  EXPECT_LT(page.candidates_left_out, 3500);
  EXPECT_THAT(page.omissions, HasSubstr("of 4,036 candidates"));
  EXPECT_NE(page.html.find(page.omissions), std::string::npos);
}

TEST(ReportPage, LeavesStudiesOutWhenTheirSummariesAloneAreTooLarge) {
  std::vector<RunRecord> records;
  for (int i = 0; i < 30; ++i) {
    records.push_back(blur_run("a" + std::to_string(i)));
    records.back().run.problem.dimensions[0].second = i + 1;
  }
  const Page page = page_within(studies_of(records), 60'000);
  EXPECT_LE(page.html.size(), make_page({}, {}, {}).html.size() + 60'000);
  EXPECT_GT(page.studies_left_out, 0);
  EXPECT_LT(page.studies_left_out, 27);
  EXPECT_THAT(page.omissions, HasSubstr("of 30 combinations of kernel, size and GPU"));
}

TEST(ReportRowLimit, KeepsTheBestCandidateOfEveryHeatMapCell) {
  const Study study = study_of({wide_run("a1", 2000)});
  const KeptRows kept = rows_to_keep(study, 200);
  ASSERT_EQ(kept.rows.size(), 200);
  EXPECT_TRUE(kept.heat_maps_exact);
  const auto& columns = study.candidates.columns();
  for (const auto& a : columns) {
    for (const auto& b : columns) {
      std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
      for (const std::size_t row : study.ranking) {
        if (seen.emplace(a.codes[row], b.codes[row]).second) {
          EXPECT_THAT(kept.rows, ::testing::Contains(row));
        }
      }
    }
  }
  EXPECT_FALSE(rows_to_keep(study, 10).heat_maps_exact);
  EXPECT_THAT(rows_to_keep(study, 1).rows, ElementsAre(*study.best));
}

TEST(ReportRowLimit, GivesLargeStudiesTheRowsThatSmallOnesDoNotUse) {
  const std::vector<Study> studies = studies_of({wide_run("a1", 500), blur_run("b2")});
  EXPECT_EQ(rows_per_study(studies, 136), 100);
  EXPECT_EQ(rows_per_study(studies, 20), 10);
  EXPECT_EQ(rows_per_study(studies, 9999), 500);
}

}  // namespace
}  // namespace warptune::testing
