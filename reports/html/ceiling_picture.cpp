#include "reports/html/ceiling_picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

Html bars_of(const Study& study, std::size_t index) {
  const Ceiling ceiling = study.ceiling().value();
  Html bars;
  const auto add_bar = [&](const std::string& name, const char* kind, double time_us) {
    const double share = ceiling.time_us / time_us;
    bars += fill_template("overview/picture-bar.html",
                          {{"name", name},
                           {"kind", kind},
                           {"share", percent(share)},
                           {"width", fmt::format("{:.1f}", std::min(share, 1.0) * 100)}});
  };
  if (study.default_row && study.candidates[*study.default_row].timed())
    add_bar("default", "", study.time_us(*study.default_row));
  add_bar(study.has_winner() ? "winner" : "best so far", "best", study.time_us(study.best.value()));
  for (const BaselineTime& baseline : study.run.baselines)
    add_bar(baseline.name, "baseline", baseline.time_us);
  return fill_template("overview/picture-kernel.html",
                       {{"index", std::to_string(index)},
                        {"kernel", study.run.kernel},
                        {"size", size_label(study.run)},
                        {"gpu", study.gpu_label},
                        {"ceiling", ceiling.is_compute ? "arithmetic" : "memory"},
                        {"bars", bars}});
}

}  // namespace

Html ceiling_picture(std::span<const Study> studies) {
  constexpr std::size_t max_shown = 24;
  const auto merit = [&](std::size_t index) {
    const Study& study = studies[index];
    return std::tuple(study.spec && study.run.problem == default_problem(*study.spec), !study.run.sampled,
                      study.ceiling().value().time_us);
  };
  std::map<std::pair<std::string, std::string>, std::size_t> chosen;
  for (std::size_t index = 0; index < studies.size(); ++index) {
    if (!studies[index].ceiling()) continue;
    std::size_t& best =
        chosen.try_emplace({studies[index].run.kernel, studies[index].gpu_label}, index).first->second;
    if (merit(index) > merit(best)) best = index;
  }
  Html kernels;
  std::size_t shown = 0;
  for (const auto& [names, index] : chosen) {
    if (++shown <= max_shown) kernels += bars_of(studies[index], index);
  }
  const std::string omitted =
      shown > max_shown ? fmt::format("the first {} of {}", max_shown, grouped(shown)) : "";
  return chosen.empty()
             ? Html()
             : fill_template("overview/picture.html", {{"omitted", omitted}, {"kernels", kernels}});
}

}  // namespace warptune::reports
