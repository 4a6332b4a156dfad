#include "reports/html/why_data.hpp"

#include "reports/analysis/trade_offs.hpp"
#include "reports/explain/explanation.hpp"

namespace warptune::reports {
namespace {

JsonText trade_offs_data(const Study& study) {
  const std::optional<TradeOffs> found = trade_offs(study);
  if (!found) return {};
  const auto point_data = [&](std::size_t row) {
    return JsonText::object({{"config", study.candidates.describe(row)},
                             {"time", study.time_us(row)},
                             {"error", static_cast<double>(study.candidates[row].max_error.value())}});
  };
  return JsonText::object({{"finding", found->finding},
                           {"best", JsonText::array(found->best, point_data)},
                           {"others", JsonText::array(found->others, point_data)}});
}

JsonText roofline_data(const Study& study) {
  const Run& run = study.run;
  if (!(run.flops > 0) || !(run.bytes > 0) || !(study.ceiling_gbps > 0)) return {};
  const auto baseline_data = [](const BaselineTime& each) {
    return JsonText::object({{"name", each.name}, {"time", each.time_us}});
  };
  return JsonText::object({{"flops", run.flops},
                           {"gbps", study.ceiling_gbps},
                           {"tflops", run.peak_tflops},
                           {"baselines", JsonText::array(run.baselines, baseline_data)}});
}

}  // namespace

JsonText why_data(const Study& study) {
  if (!study.best) return {};
  const Explanation explanation = explain(study, usual_figures(study));
  const auto cells_data = [](const std::vector<std::string>& row) { return JsonText::array(row); };
  return JsonText::object({{"sentences", JsonText::array(explanation.findings, &Finding::text)},
                           {"names", JsonText::array(explanation.compared, &Figures::name)},
                           {"changes", JsonText::array(explanation.compared, &Figures::changes)},
                           {"table", JsonText::array(figures_table(explanation.compared, study), cells_data)},
                           {"hasCounters", !explanation.compared.front().counters.empty()},
                           {"roofline", roofline_data(study)},
                           {"tradeOffs", trade_offs_data(study)}});
}

}  // namespace warptune::reports
