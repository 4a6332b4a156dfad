#include "reports/html/portfolio_data.hpp"

#include <algorithm>

#include "reports/data/wording.hpp"

namespace warptune::reports {

JsonText portfolio_data(const Portfolio& portfolio) {
  const std::vector<Config> configs = portfolio.configs();
  const auto varying_values = [&](const Problem& size) {
    auto dimensions = size.dimensions;
    std::erase_if(dimensions, [&](const auto& each) {
      return std::ranges::count(portfolio.range.low.dimensions, each) +
                 std::ranges::count(portfolio.range.high.dimensions, each) ==
             2;
    });
    return dimensions;
  };
  const auto sample_data = [&](const Portfolio::Sample& sample) {
    JsonText config;
    if (sample.clause)
      config = std::ranges::find(configs, portfolio.rule[*sample.clause].config) - configs.begin();
    return JsonText::object(
        {{"size", size_values(sample.size)},
         {"at", JsonText::array(varying_values(sample.size), [](auto& each) { return each.second; })},
         {"heldOut", sample.held_out},
         {"config", config},
         {"loss", sample.loss}});
  };
  return JsonText::object(
      {{"range", to_text(portfolio.range)},
       {"axes", JsonText::array(varying_values(portfolio.range.low), [](auto& each) { return each.first; })},
       {"finding", losses_text(portfolio)},
       {"rule", JsonText::array(rule_lines(portfolio))},
       {"configs",
        JsonText::array(configs,
                        [&](const Config& config) { return to_text(portfolio.distinctive_part(config)); })},
       {"samples", JsonText::array(portfolio.samples, sample_data)}});
}

}  // namespace warptune::reports
