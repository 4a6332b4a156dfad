#include "db/store/portfolio_json.hpp"

#include <algorithm>
#include <cmath>

#include "db/base/transformed.hpp"
#include "db/expr/expression.hpp"

namespace warptune {
namespace {

Problem read_size(JsonReader& json) {
  return json.located([text = json.text()] { return parse_problem(text); });
}

Portfolio::Clause read_clause(JsonReader& json) {
  Portfolio::Clause clause;
  const auto read_config = [&] {
    for (json.enter_object(); json.next_key();) clause.config.set(json.key(), json.value());
  };
  json.read_object({{"when", [&] { clause.condition = json.text(); }}, {"config", read_config}});
  return clause;
}

Portfolio::Sample read_sample(JsonReader& json) {
  Portfolio::Sample sample;
  const auto read_index = [&] {
    if (!json.skip_null()) sample.clause = json.integer<std::size_t>();
  };
  json.read_object({{"size", [&] { sample.size = read_size(json); }},
                    {"held_out", [&] { sample.held_out = json.boolean(); }},
                    {"clause", read_index},
                    {"loss", [&] { sample.loss = json.number(); }}});
  return sample;
}

void check(const Portfolio& portfolio, const JsonReader& json) {
  const SizeRange& range = portfolio.range;
  if (range.is_one_size() || !range.contains(range.high))
    json.refuse("a portfolio needs the smallest and the largest size of a range");
  const auto names = transformed(range.low.dimensions, [](const auto& each) { return each.first; });
  for (const Portfolio::Clause& clause : portfolio.rule)
    json.located([&] { Expression(clause.condition).check_names(names); });
  for (const Portfolio::Sample& sample : portfolio.samples) {
    if (!range.contains(sample.size) || (sample.clause && *sample.clause >= portfolio.rule.size()) ||
        !std::isfinite(sample.loss) || sample.loss < 0)
      json.refuse("the portfolio's sample at {} does not fit its range and its rule", to_text(sample.size));
  }
}

}  // namespace

JsonText portfolio_json(const Portfolio& portfolio) {
  const auto clause_json = [](const Portfolio::Clause& each) {
    return JsonText::object({{"when", each.condition}, {"config", JsonText::raw(to_json(each.config))}});
  };
  const auto sample_json = [](const Portfolio::Sample& each) {
    return JsonText::object({{"size", to_text(each.size)},
                             {"held_out", each.held_out},
                             {"clause", each.clause},
                             {"loss", each.loss}});
  };
  const Portfolio::Losses held_out = portfolio.losses(true);
  const auto if_known = [&](double loss) { return held_out.sizes > held_out.unserved ? loss : JsonText(); };
  return JsonText::object({{"low", to_text(portfolio.range.low)},
                           {"high", to_text(portfolio.range.high)},
                           {"rule", JsonText::array(portfolio.rule, clause_json)},
                           {"mean_loss", if_known(held_out.mean)},
                           {"worst_loss", if_known(held_out.worst)},
                           {"samples", JsonText::array(portfolio.samples, sample_json)}});
}

Portfolio read_portfolio(JsonReader& json) {
  Portfolio portfolio;
  json.read_object({{"low", [&] { portfolio.range.low = read_size(json); }},
                    {"high", [&] { portfolio.range.high = read_size(json); }},
                    {"rule", [&] { portfolio.rule = json.list(read_clause); }},
                    {"samples", [&] { portfolio.samples = json.list(read_sample); }}});
  check(portfolio, json);
  return portfolio;
}

}  // namespace warptune
