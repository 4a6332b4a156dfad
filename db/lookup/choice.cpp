#include "db/lookup/choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <nlohmann/json.hpp>

#include "db/base/transformed.hpp"

namespace warptune {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr std::array<std::string_view, 4> match_names{"default", "similar_gpu", "nearest_size", "exact"};

std::vector<std::pair<std::string, std::string>> macros_of(const Choice& choice) {
  if (choice.version) return macros(choice.version->spec, choice.scope());
  std::vector<std::pair<std::string, std::string>> list;
  for (const auto& [name, value] : choice.config) {
    const auto* flag = std::get_if<bool>(&value);
    list.emplace_back(name, flag != nullptr ? std::to_string(*flag ? 1 : 0) : to_text(value));
  }
  return list;
}

std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) ||
           std::string_view("_-+=.,:/").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

OrderedJson positive_or_null(double number) { return number > 0 ? OrderedJson(number) : OrderedJson(); }
OrderedJson text_or_null(const std::string& text) { return text.empty() ? OrderedJson() : OrderedJson(text); }

OrderedJson number_or_null(std::optional<double> number) {
  return number ? OrderedJson(*number) : OrderedJson();
}

OrderedJson sizes_or_null(const std::optional<std::vector<Problem>>& sizes) {
  if (!sizes) return nullptr;
  return transformed(*sizes, [](const Problem& size) { return to_text(size); });
}

OrderedJson source_json(const Provenance& source) {
  const Run& run = source.run;
  return {{"gpu", run.gpu.name},
          {"size", to_text(run.problem)},
          {"origin", name_of(run.origin)},
          {"database", source.database},
          {"run_id", run.id},
          {"driver", text_or_null(run.driver)},
          {"compiler", text_or_null(run.compiler)},
          {"cache", name_of(run.cache)},
          {"objective", name_of(run.objective)},
          {"caveats", names_of(run.caveats)}};
}

void add_job(OrderedJson& json, const Job& job) {
  json["launches"] = OrderedJson::array();
  for (const Step& step : job.timed) {
    json["launches"].push_back(
        {{"kernel", step.kernel},
         {"grid", step.grid},
         {"block", step.block},
         {"shared_bytes", step.shared_bytes},
         {"repeat", step.repeat},
         {"kind", name_of(step.kind)},
         {"cluster", step.attributes.cluster},
         {"cooperative", step.attributes.cooperative},
         {"dependent", step.attributes.dependent},
         {"fit_grid", step.attributes.fit_grid},
         {"carveout", step.attributes.carveout ? OrderedJson(*step.attributes.carveout) : OrderedJson()}});
  }
  json["arrays"] = OrderedJson::array();
  for (const Buffer& each : job.buffers) {
    json["arrays"].push_back({{"name", each.name},
                              {"type", name_of(each.type)},
                              {"count", each.count},
                              {"alignment", each.alignment}});
  }
}

}  // namespace

std::string_view name_of(Match match) { return match_names.at(static_cast<std::size_t>(match)); }

Match parse_match(std::string_view name) {
  const auto* found = std::ranges::find(match_names, name);
  if (found != match_names.end()) return static_cast<Match>(found - match_names.begin());
  throw InputError(fmt::format("'{}' is not one of exact, nearest_size, similar_gpu, default", name));
}

std::optional<double> Choice::distance() const {
  if (!source) return std::nullopt;
  return range ? 0 : warptune::distance(source->run.problem, problem);
}

std::string to_json(const Choice& choice) {
  const Provenance source = choice.source.value_or(Provenance{});
  OrderedJson json;
  json["kernel"] = choice.kernel;
  json["gpu"] = text_or_null(choice.gpu.name);
  json["size"] = to_text(choice.problem);
  json["match"] = name_of(choice.match);
  json["stale"] = !choice.stale_reason.empty();
  json["stale_reason"] = text_or_null(choice.stale_reason);
  json["toolchain_change"] = text_or_null(choice.toolchain_change);
  json["config"] = OrderedJson::object();
  for (const auto& [name, value] : choice.config) {
    json["config"][name] = std::visit([](const auto& held) { return OrderedJson(held); }, value);
  }
  json["time_us"] = positive_or_null(source.timing.median_us);
  json["low_us"] = positive_or_null(source.timing.low_us);
  json["high_us"] = positive_or_null(source.timing.high_us);
  json["gbps"] = positive_or_null(choice.source ? gbps(source.run.bytes, source.timing.median_us) : 0);
  json["energy_j"] = positive_or_null(source.energy_j);
  json["kernel_time_us"] = number_or_null(source.kernel_time_us);
  json["max_error"] = number_or_null(source.max_error);
  json["checked_sizes"] = sizes_or_null(source.checked_sizes);
  json["caveats"] = choice.caveats;
  json["fingerprint"] = text_or_null(choice.version ? choice.version->fingerprint : "");
  json["macros"] = OrderedJson::object();
  for (const auto& [name, text] : macros_of(choice)) json["macros"][name] = text;
  add_job(json, choice.job);
  json["source"] = choice.source ? source_json(source) : OrderedJson();
  json["distance"] = number_or_null(choice.distance());
  json["range"] = text_or_null(choice.range ? to_text(*choice.range) : "");
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

std::string to_defines(const Choice& choice) {
  std::string flags;
  for (const auto& [name, text] : macros_of(choice)) {
    if (!flags.empty()) flags += ' ';
    flags += shell_word(fmt::format("-D{}={}", name, text));
  }
  return flags;
}

}  // namespace warptune
