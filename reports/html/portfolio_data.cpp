#include "reports/html/portfolio_data.hpp"

#include <algorithm>

#include "reports/data/wording.hpp"

namespace warptune::reports {

JsonText portfolio_data(const Portfolio& portfolio) {
  const std::vector<Config> configs = portfolio.configs();
  const std::vector<std::size_t> axes = portfolio.range.varying_dimensions();
  const auto sample_data = [&](const Portfolio::Sample& sample) {
    JsonText config;
    if (sample.clause)
      config = std::ranges::find(configs, portfolio.rule[*sample.clause].config) - configs.begin();
    return JsonText::object(
        {{"size", size_values(sample.size)},
         {"at", JsonText::array(axes, [&](std::size_t i) { return sample.size.dimensions[i].second; })},
         {"heldOut", sample.held_out},
         {"config", config},
         {"loss", sample.loss}});
  };
  return JsonText::object(
      {{"range", to_text(portfolio.range)},
       {"axes",
        JsonText::array(axes, [&](std::size_t i) { return portfolio.range.low.dimensions[i].first; })},
       {"finding", losses_text(portfolio)},
       {"rule", JsonText::array(rule_lines(portfolio))},
       {"configs",
        JsonText::array(configs,
                        [&](const Config& config) { return to_text(portfolio.distinctive_part(config)); })},
       {"samples", JsonText::array(portfolio.samples, sample_data)}});
}

}  // namespace warptune::reports
