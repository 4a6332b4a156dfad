#include "reports/html/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/data/wording.hpp"
#include "reports/html/html.hpp"
#include "reports/html/overview.hpp"
#include "reports/html/page_data.hpp"
#include "reports/html/table_data.hpp"

namespace warptune::reports {
namespace {

// These low estimates give the first attempt at a page, which is then shrunk until it fits.
constexpr std::size_t min_study_bytes = 2500;
constexpr std::size_t min_row_bytes = 16;

constexpr double summaries_share = 0.75;
constexpr std::size_t frame_bytes = 8000;

Html concatenated(std::initializer_list<std::string_view> files) {
  Html all;
  for (const std::string_view file : files) all += Html::trusted(std::string(web_file(file)));
  return all;
}

std::size_t scaled_down(std::size_t count, std::size_t bytes, std::size_t room) {
  return static_cast<std::size_t>(static_cast<double>(count) * 0.97 * static_cast<double>(room) /
                                  static_cast<double>(bytes));
}

struct Summaries {
  std::size_t shown = 0;
  Html overview, studies, comparison;

  std::size_t bytes() const {
    return overview.markup().size() + studies.markup().size() + comparison.markup().size();
  }
};

Summaries summaries_within(std::span<const Study> studies, const Comparison& comparison, std::size_t room) {
  // The comparison is shortened first. It lists the worst changes first, so that loses little.
  Html changes;
  for (std::size_t limit = room / min_study_bytes + 1;; limit /= 2) {
    changes = Html::script_data(comparison_data(comparison, limit).text());
    if (changes.markup().size() <= room / 4 || limit <= 1) break;
  }
  for (std::size_t shown = std::min(studies.size(), room / min_study_bytes + 1);;) {
    Summaries summaries{shown, overview(studies, shown),
                        Html::script_data(studies_data(studies.first(shown)).text()), changes};
    if (summaries.bytes() <= room || shown <= 1) return summaries;
    shown = std::max<std::size_t>(1, scaled_down(shown, summaries.bytes(), room));
  }
}

struct Tables {
  Html data;
  std::size_t rows = 0;
};

Tables tables_within(std::span<const Study> studies, std::size_t room) {
  for (std::size_t total = room / min_row_bytes;;) {
    const std::size_t limit = rows_per_study(studies, total);
    Tables tables;
    const auto table_of = [&](const Study& study) {
      const KeptRows kept = rows_to_keep(study, limit);
      tables.rows += kept.rows.size();
      return kept.rows.empty() ? JsonText() : table_data(study, kept);
    };
    tables.data = Html::script_data(JsonText::array(studies, table_of).text());
    const std::size_t bytes = tables.data.markup().size();
    if (bytes <= room || tables.rows == 0) return tables;
    total = scaled_down(tables.rows, bytes, room);
  }
}

std::string omissions_of(const Page& page, std::size_t studies) {
  if (page.studies_left_out == 0 && page.candidates_left_out == 0) return "";
  const std::string what =
      page.studies_left_out > 0
          ? fmt::format("the last {} of {} combinations of kernel, size and GPU, and {} of {} candidates",
                        grouped(page.studies_left_out), grouped(studies), grouped(page.candidates_left_out),
                        grouped(page.candidates))
          : fmt::format("{} of {} candidates from its tables; its findings count them all",
                        grouped(page.candidates_left_out), grouped(page.candidates));
  return fmt::format(
      "To stay small, this report left out {}. Narrow it with --kernel, --gpu or --size to see more.", what);
}

Html notices_of(std::span<const Study> studies, const std::string& omissions) {
  Html notices;
  for (const Origin origin : {Origin::Emulated, Origin::Replayed}) {
    if (std::none_of(studies.begin(), studies.end(),
                     [&](const Study& study) { return study.run.origin == origin; }))
      continue;
    notices += fill_template(
        "notice.html",
        {{"text", fmt::format("Times marked “{}” were not measured on a GPU.", name_of(origin))}});
  }
  if (!omissions.empty()) notices += fill_template("notice.html", {{"text", omissions}});
  return notices;
}

std::string page_title(std::span<const Study> studies) {
  const bool one_kernel = !studies.empty() && studies.front().run.kernel == studies.back().run.kernel;
  return (one_kernel ? studies.front().run.kernel + " · " : "") + "warptune report";
}

}  // namespace

bool has_charts() { return !web_file("chart.js").empty(); }

Page make_page(std::span<const Study> studies, const Comparison& comparison, const PageOptions& options) {
  const Html style = concatenated({"theme.css", "layout.css", "components.css", "phone.css", "print.css"});
  const Html library = concatenated({"chart.js"});
  const Html script = concatenated({"format.js", "elements.js", "charts.js", "table.js", "views/gpus.js",
                                    "views/heat-map.js", "views/effects.js", "views/why.js", "views/sizes.js",
                                    "views/ranges.js", "views/search.js", "views/failures.js",
                                    "views/candidates.js", "views/changes.js", "main.js"});
  const std::size_t fixed =
      frame_bytes + style.markup().size() + library.markup().size() + script.markup().size();
  const std::size_t room = options.max_bytes - std::min(fixed, options.max_bytes);

  const Summaries summaries = summaries_within(
      studies, comparison, static_cast<std::size_t>(static_cast<double>(room) * summaries_share));
  const Tables tables =
      tables_within(studies.first(summaries.shown), room - std::min(summaries.bytes(), room));

  Page page{.studies_left_out = studies.size() - summaries.shown};
  for (const Study& study : studies) page.candidates += study.candidates.size();
  page.candidates_left_out = page.candidates - tables.rows;
  page.omissions = omissions_of(page, studies.size());
  const Html credit =
      has_charts() ? fill_template("credit.html", {{"licence", web_file("chart-licence.txt")}}) : Html();
  page.html = fill_template("page.html", {{"title", page_title(studies)},
                                          {"version", options.version},
                                          {"before", options.before},
                                          {"style", style},
                                          {"notices", notices_of(studies, page.omissions)},
                                          {"overview", summaries.overview},
                                          {"credit", credit},
                                          {"studies", summaries.studies},
                                          {"comparison", summaries.comparison},
                                          {"tables", tables.data},
                                          {"library", library},
                                          {"script", script}})
                  .markup();
  return page;
}

}  // namespace warptune::reports
