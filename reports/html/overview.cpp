#include "reports/html/overview.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/base/transformed.hpp"
#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/lookup/caveats.hpp"
#include "db/spec/job.hpp"
#include "reports/analysis/failure_groups.hpp"
#include "reports/analysis/headline.hpp"
#include "reports/analysis/scaling.hpp"
#include "reports/data/wording.hpp"
#include "reports/html/ceiling_picture.hpp"

namespace warptune::reports {
namespace {

constexpr const char* unknown_figure = "–";

std::string interval_of(const Timing& timing) {
  if (timing.low_us <= 0 || timing.low_us >= timing.high_us) return "no interval";
  const std::string low = format_time(timing.low_us), high = format_time(timing.high_us);
  const std::size_t unit_at = low.find(' ');
  return (high.ends_with(low.substr(unit_at)) ? low.substr(0, unit_at) : low) + "–" + high;
}

Html badge(const Mark& mark) {
  return fill_template("overview/mark.html", {{"kind", mark.warning ? "warning" : "source"},
                                              {"name", mark.name},
                                              {"explanation", mark.explanation}});
}

std::string ceiling_text(const Study& study) {
  return study.ceiling().value().is_compute
             ? fmt::format("arithmetic ceiling: {:.3g} TFLOP/s", study.run.peak_tflops.value())
             : fmt::format("{} ceiling: {} GB/s", study.run.traffic, rate(study.ceiling_gbps));
}

std::string winner_text(const Study& study) {
  if (!study.spec || lacks_rule(*study.spec)) return study.candidates.describe(*study.best);
  return config_text(*study.spec, make_scope(*study.spec, study.run.gpu, study.run.problem,
                                             study.candidates.config(*study.best)));
}

Html figure_cells(const Study& study, std::size_t index) {
  if (!study.best) {
    return fill_template(
        "overview/no-winner.html",
        {{"index", std::to_string(index)}, {"why", failures_finding(study, group_failures(study))}});
  }
  const Timing& timing = study.candidates[*study.best].timing;
  const std::optional<double> bandwidth = bandwidth_gbps(study), share = share_of_ceiling(study),
                              ratio = gain(study);
  const auto ties = std::count_if(study.finalists.begin(), study.finalists.end(),
                                  [](const Finalist& one) { return one.tie; });
  Html share_cell = unknown_figure;
  if (share) {
    share_cell =
        fill_template("overview/share.html", {{"share", percent(*share)},
                                              {"width", fmt::format("{:.0f}", std::min(*share, 1.0) * 100)},
                                              {"ceiling", ceiling_text(study)}});
  }
  return fill_template("overview/figures.html",
                       {{"time", format_time(timing.median_us)},
                        {"interval", interval_of(timing)},
                        {"bandwidth", bandwidth ? rate(*bandwidth) : unknown_figure},
                        {"share", share_cell},
                        {"gain", ratio ? times(*ratio) : unknown_figure},
                        {"ties", study.has_winner() ? std::to_string(ties) : unknown_figure}});
}

/// Says what is known about the winner beyond its time, or returns "".
std::string winner_details(const Study& study) {
  if (!study.has_winner()) return "";
  const Finalist& winner = study.finalists.front();
  std::vector<std::string> sentences;
  if (winner.kernel_time_us)
    sentences.push_back(fmt::format("The kernel's own time is {}.", format_time(*winner.kernel_time_us)));
  if (winner.max_error) sentences.push_back(fmt::format("Its largest error is {:.3g}.", *winner.max_error));
  if (checked_at_no_other_size(study.run, winner.checked_sizes, study.spec.get())) {
    if (study.run.origin != Origin::Imported) sentences.emplace_back("It was verified at no other size.");
  } else if (winner.checked_sizes) {
    const auto in_brackets = [](const Problem& size) { return "(" + size_values(size) + ")"; };
    sentences.push_back(
        fmt::format("It was also verified at {}.", listed(transformed(*winner.checked_sizes, in_brackets))));
  }
  return joined(sentences, " ");
}

Html study_rows(const Study& study, std::size_t index) {
  Html badges;
  for (const Mark& mark : marks(study)) badges += badge(mark);
  Html winner;
  if (study.best)
    winner = fill_template("overview/winner.html",
                           {{"config", winner_text(study)}, {"details", winner_details(study)}});
  return fill_template("overview/study.html", {{"index", std::to_string(index)},
                                               {"problem", to_text(study.run.problem)},
                                               {"size", size_label(study.run)},
                                               {"gpu", study.gpu_label},
                                               {"marks", badges},
                                               {"figures", figure_cells(study, index)},
                                               {"winner", winner}});
}

Html kernel_section(std::span<const Study> studies, std::size_t first_index, bool only_kernel) {
  Html rows, legend;
  std::set<std::string> explained;
  std::string description;
  const bool has_only_samples =
      std::ranges::all_of(studies, [](const Study& each) { return each.run.sampled; });
  for (std::size_t i = 0; i < studies.size(); ++i) {
    const Study& study = studies[i];
    if (study.run.sampled && !has_only_samples) continue;
    rows += study_rows(study, first_index + i);
    if (study.spec) description = study.spec->description;
    for (const Mark& mark : marks(study)) {
      if (!explained.insert(mark.explanation).second) continue;
      legend +=
          fill_template("overview/legend.html", {{"mark", badge(mark)}, {"explanation", mark.explanation}});
    }
  }
  return fill_template("overview/kernel.html", {{"name", studies.front().run.kernel},
                                                {"description", description},
                                                {"finding", only_kernel ? "" : headline(studies)},
                                                {"size_names", size_names(studies.front().run.problem)},
                                                {"rows", rows},
                                                {"legend", legend}});
}

}  // namespace

Html overview(std::span<const Study> studies, std::size_t shown) {
  if (studies.empty()) return fill_template("overview/empty.html", {{"finding", headline(studies)}});
  std::set<std::string> kernels, gpus;
  std::size_t winners = 0, tried = 0, timed = 0;
  for (const Study& study : studies) {
    kernels.insert(study.run.kernel);
    gpus.insert(study.gpu_label);
    winners += study.has_winner() ? 1 : 0;
    tried += study.candidates.size();
    timed += study.timed;
  }
  Html sections;
  for (std::size_t first = 0, end = 0; first < shown; first = end) {
    while (end < shown && studies[end].run.kernel == studies[first].run.kernel) ++end;
    sections += kernel_section(studies.subspan(first, end - first), first, kernels.size() == 1);
  }
  return fill_template("overview/overview.html", {{"finding", headline(studies)},
                                                  {"picture", ceiling_picture(studies.first(shown))},
                                                  {"kernels", grouped(kernels.size())},
                                                  {"gpus", grouped(gpus.size())},
                                                  {"winners", grouped(winners)},
                                                  {"candidates", grouped(tried)},
                                                  {"failed", grouped(tried - timed)},
                                                  {"sections", sections}});
}

}  // namespace warptune::reports
