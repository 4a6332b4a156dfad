#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "db/base/units.hpp"
#include "db/text/text_file.hpp"
#include "reports/analysis/headline.hpp"
#include "reports/data/comparison_side.hpp"
#include "reports/data/study_reader.hpp"
#include "reports/data/wording.hpp"
#include "reports/html/page.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

ExitStatus write_report(const Arguments& arguments) {
  const std::string output = arguments.text("--output", "report.html"), before = arguments.text("--before");
  const double threshold = arguments.fraction("--threshold").value_or(reports::default_threshold);
  const DatabasePaths databases = database_paths(arguments.database());
  refuse_to_replace_database(output);
  if (output == "-" && arguments.json()) throw InputError("--json and --output - both need standard output");

  const RunFilter selection{arguments.all("--kernel"), arguments.all("--gpu"), arguments.all("--size"),
                            arguments.all("--run")};
  reports::StudyReader reader(databases);
  selection.check(reader.runs());
  const std::vector<reports::Study> studies = reader.studies(selection);
  const std::vector<reports::Study> earlier = arguments.has("--before")
                                                  ? reports::read_side(before, databases, selection)
                                                  : reader.previous_studies(studies);
  // Only the file's name goes into a page that may be mailed.
  const reports::Page page = make_page(studies, compare_studies(earlier, studies, threshold),
                                       {std::string(version()), std::filesystem::path(before).filename()});

  if (!page.omissions.empty()) print_message(page.omissions);
  if (!reports::has_charts())
    print_message("This warptune was built without Chart.js: the report has tables for charts.");
  if (output == "-") {
    fmt::print("{}", page.html);
    return ExitStatus::Done;
  }
  write_text_file(output, page.html);
  if (arguments.json()) {
    print_json({{"output", output},
                {"bytes", page.html.size()},
                {"finding", reports::headline(studies)},
                {"studies", studies.size()},
                {"candidates", page.candidates},
                {"studies_left_out", page.studies_left_out},
                {"candidates_left_out", page.candidates_left_out},
                {"charts", reports::has_charts()}});
  } else {
    print_line(reports::headline(studies));
    print_line(fmt::format("Wrote {} ({}, {}).", output, reports::counted(page.candidates, "candidate"),
                           format_bytes(static_cast<double>(page.html.size()))));
  }
  return ExitStatus::Done;
}

}  // namespace

Command report_command() {
  constexpr auto repeated = Option::Kind::Repeated;
  return {.name = "report",
          .summary = "Write the stored results as one HTML page that opens offline",
          .details =
              "Examples:\n"
              "  warptune report\n"
              "  warptune report --kernel transpose --gpu h100 --size type=f16 -o transpose.html\n"
              "  warptune report --db new.db --before old.db",
          .options = {{"-o,--output", "FILE",
                       "Where to write the page, or - for standard output (default: report.html)"},
                      {"--kernel", "NAME", "Only this kernel", repeated},
                      {"--gpu", "NAME", "Only GPUs with this in their name", repeated},
                      {"--size", "SIZE", "Only sizes like 4096x4096 or type=f16", repeated},
                      {"--run", "ID", "Only runs whose id begins like this", repeated},
                      {"--before", "DB|ID", "Compare with this database or run (default: the previous runs)"},
                      {"--threshold", "PERCENT",
                       "The least change that is called faster or slower (default: 3%)"}},
          .run = write_report};
}

}  // namespace warptune
