#include "db/lookup/fit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/spec/legality.hpp"

namespace warptune {
namespace {

std::optional<std::string> broken_alignment(const Job& job, std::int64_t alignment) {
  if (alignment == 0) return std::nullopt;
  for (const Buffer& buffer : job.buffers) {
    // Any array is aligned to its own elements.
    const std::int64_t given = std::max(alignment, static_cast<std::int64_t>(size_of(buffer.type)));
    if (given % buffer.alignment != 0) {
      return fmt::format("'{}' must be aligned to {} bytes", buffer.name, buffer.alignment);
    }
  }
  return std::nullopt;
}

std::optional<std::string> work_out(const Target& target, Fit& fitted) {
  const Spec& spec = target.version->spec;
  auto job = make_legal_job(spec, target.gpu, make_scope(spec, target.gpu, target.problem, fitted.config));
  if (auto* illegal = std::get_if<Illegal>(&job)) return std::move(illegal->reason);
  fitted.job = std::get<Job>(std::move(job));
  return broken_alignment(fitted.job, target.alignment);
}

/// Tries configurations near the default, up to a bound, since a spec may list thousands of values.
class DefaultSearch {
 public:
  DefaultSearch(const Target& target, const std::function<bool(const Config&)>& has_failed)
      : target_(target), has_failed_(has_failed) {}

  /// Changes exactly `changes` of the parameters from position `first` on.
  std::optional<Fit> around(const Config& config, int changes, std::size_t first = 0) {
    if (changes == 0) {
      --tries_left_;
      return has_failed_(config) ? std::nullopt : fit(target_, config);
    }
    const std::vector<Parameter>& parameters = target_.version->spec.parameters;
    for (std::size_t i = first; i < parameters.size(); ++i) {
      if (target_.pins.find(parameters[i].name) != nullptr) continue;
      Config changed = config;
      for (const Value& value : parameters[i].values) {
        if (tries_left_ <= 0) return std::nullopt;
        if (value == parameters[i].default_value) continue;
        changed.set(parameters[i].name, value);
        if (auto fitted = around(changed, changes - 1, i + 1)) return fitted;
      }
    }
    return std::nullopt;
  }

 private:
  const Target& target_;
  const std::function<bool(const Config&)>& has_failed_;
  int tries_left_ = 20'000;
};

bool has_every_parameter(const Config& config, const Spec& spec) {
  return config.size() == spec.parameters.size() &&
         std::ranges::all_of(spec.parameters, [&](const Parameter& each) { return config.find(each.name); });
}

Config pinned(Config config, const Bindings& pins) {
  for (const auto& [name, value] : pins) config.set(name, value);
  return config;
}

}  // namespace

std::optional<Fit> fit(const Target& target, const Config& config, std::string* why_not) {
  const bool as_it_is = !target.version || has_every_parameter(config, target.version->spec);
  std::optional<Config> whole = as_it_is ? config : completed(target.version->spec, config);
  if (!whole || !whole->includes(target.pins)) return std::nullopt;
  Fit fitted{std::move(*whole)};
  if (!target.version) return fitted;
  std::optional<std::string> reason = work_out(target, fitted);
  if (!reason) return fitted;
  if (why_not != nullptr) *why_not = std::move(*reason);
  return std::nullopt;
}

Fit fit_default(const Target& target, const std::function<bool(const Config&)>& has_failed) {
  const Spec& spec = target.version->spec;
  const Config start = pinned(default_config(spec), target.pins);
  DefaultSearch search(target, has_failed);
  for (int changes = 0; changes <= 2; ++changes) {
    if (auto fitted = search.around(start, changes)) return std::move(*fitted);
  }
  for (const Variant& variant : spec.variants) {
    const Config config = pinned(variant.config, target.pins);
    if (auto fitted = has_failed(config) ? std::nullopt : fit(target, config)) return std::move(*fitted);
  }
  std::string why_not = "it failed when it was tuned";
  fit(target, start, &why_not);
  throw NoAnswer(fmt::format("no stored configuration of {} is legal at {}, nor is the default: {}",
                             spec.name, to_text(target.problem), why_not));
}

}  // namespace warptune
