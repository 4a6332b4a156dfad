#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "db/base/units.hpp"
#include "db/text/output_file.hpp"
#include "db/text/text_file.hpp"
#include "reports/analysis/headline.hpp"
#include "reports/data/study_reader.hpp"
#include "reports/data/wording.hpp"
#include "reports/html/page.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

struct ReportOptions : CommonOptions {
  std::string output = "report.html";  ///< A file, or "-" for standard output.
  RunFilter filter;
  std::optional<std::string> before;
  double threshold = reports::default_threshold;
};

ExitStatus run_report(const ReportOptions& options) {
  const std::string& output = options.output;
  const DatabasePaths databases = database_paths(options.database);
  if (is_standard_output(output) && options.json)
    throw InputError(fmt::format("--json and --output {} both need standard output", output));

  reports::StudyReader reader(databases);
  options.filter.check(reader.runs());
  const std::vector<reports::Study> studies = reader.studies(options.filter);
  const std::vector<reports::Study> earlier =
      options.before ? reports::read_side(*options.before, databases, options.filter)
                     : reader.previous_studies(studies);
  // The page may be sent to others, so it gets the name of the earlier database without its folder.
  const reports::Page page =
      make_page(studies, compare_studies(earlier, studies, options.threshold),
                {WARPTUNE_VERSION, std::filesystem::path(options.before.value_or("")).filename()});

  if (!page.omissions.empty()) print_message(page.omissions);
  if (!reports::has_charts())
    print_message("This warptune was built without Chart.js: the report has tables for charts.");
  if (is_standard_output(output)) {
    fmt::print("{}", page.html);
    return ExitStatus::Done;
  }
  write_text_file(output, page.html);
  if (options.json) {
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

Subcommand report_command() {
  Subcommand command("report", "Write the stored results as one HTML page that opens offline", R"(
Examples:
  warptune report
  warptune report --kernel transpose --gpu h100 --size type=f16 -o transpose.html
  warptune report --db new.db --before old.db)");
  ReportOptions& options = command.bind(run_report);
  command.option("-o,--output", "FILE", options.output,
                 "Where to write the page, or - for standard output (default: report.html)");
  command.repeated_option("--kernel", "NAME", options.filter.kernels, "Only this kernel");
  command.repeated_option("--gpu", "NAME", options.filter.gpus, "Only GPUs with this in their name");
  command.repeated_option("--size", "SIZE", options.filter.sizes, "Only sizes like 4096x4096 or type=f16");
  command.repeated_option("--run", "ID", options.filter.runs, "Only runs whose id begins like this");
  command.option("--before", "DB|ID", options.before,
                 "Compare with this database or run (default: the previous runs)");
  command.option("--threshold", "PERCENT", options.threshold,
                 "The least change that is called faster or slower (default: 3%)", parse_fraction);
  return command;
}

}  // namespace warptune
