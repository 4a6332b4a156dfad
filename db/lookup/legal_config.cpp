#include "db/lookup/legal_config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/precondition.hpp"
#include "db/spec/legality.hpp"

namespace warptune {
namespace {

/// Says why the caller could not launch the job rightly.
std::optional<Illegal> beyond_the_caller(const Job& job, const LookupTarget& target) {
  if (target.plain_launches_only && !std::ranges::all_of(job.timed, &Step::is_plain))
    return Illegal{"its launches need more than a grid and a block, so ask with warptune_lookup_any_launch"};
  const std::int64_t alignment = target.alignment;
  if (alignment == 0) return std::nullopt;
  for (const Buffer& buffer : job.buffers) {
    // Any array is aligned to its own elements.
    const std::int64_t given = std::max(alignment, static_cast<std::int64_t>(size_of(buffer.type)));
    if (given % buffer.alignment != 0) {
      return Illegal{fmt::format("'{}' must be aligned to {} bytes", buffer.name, buffer.alignment)};
    }
  }
  return std::nullopt;
}

/// Tries configurations near the default, up to a bound, since a spec may list thousands of values.
class DefaultSearch {
 public:
  DefaultSearch(const LookupTarget& target, const std::function<bool(const Config&)>& has_failed)
      : target_(target), has_failed_(has_failed) {}

  /// Changes exactly `changes` of the parameters from position `first` on.
  std::optional<LegalConfig> around(const Config& config, int changes, std::size_t first = 0) {
    if (changes == 0) {
      --tries_left_;
      return has_failed_(config) ? std::nullopt : make_legal_config(target_, config);
    }
    const std::vector<Parameter>& parameters = target_.version->spec.parameters;
    for (std::size_t i = first; i < parameters.size(); ++i) {
      if (target_.pins.find(parameters[i].name) != nullptr) continue;
      Config changed = config;
      for (const Value& value : parameters[i].values) {
        if (tries_left_ <= 0) return std::nullopt;
        if (value == parameters[i].default_value) continue;
        changed.set(parameters[i].name, value);
        if (auto legal = around(changed, changes - 1, i + 1)) return legal;
      }
    }
    return std::nullopt;
  }

 private:
  const LookupTarget& target_;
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

std::optional<LegalConfig> make_legal_config(const LookupTarget& target, const Config& config,
                                             std::string* why_not) {
  const bool as_it_is = !target.version || has_every_parameter(config, target.version->spec);
  std::optional<Config> whole = as_it_is ? config : completed(target.version->spec, config);
  if (!whole || !whole->includes(target.pins)) return std::nullopt;
  if (!target.version) return LegalConfig{std::move(*whole)};
  const Spec& spec = target.version->spec;
  auto job = make_legal_job(spec, target.gpu, make_scope(spec, target.gpu, target.problem, *whole));
  const std::optional<Illegal> illegal = std::holds_alternative<Job>(job)
                                             ? beyond_the_caller(std::get<Job>(job), target)
                                             : std::get<Illegal>(job);
  if (!illegal) return LegalConfig{std::move(*whole), std::get<Job>(std::move(job))};
  if (why_not != nullptr) *why_not = illegal->reason;
  return std::nullopt;
}

LegalConfig legal_default(const LookupTarget& target, const std::function<bool(const Config&)>& has_failed) {
  precondition(target.version != nullptr, "the kernel has a spec");
  const Spec& spec = target.version->spec;
  const Config start = pinned(default_config(spec), target.pins);
  DefaultSearch search(target, has_failed);
  for (int changes = 0; changes <= 2; ++changes) {
    if (auto legal = search.around(start, changes)) return std::move(*legal);
  }
  for (const Variant& variant : spec.variants) {
    const Config config = pinned(variant.config, target.pins);
    if (auto legal = has_failed(config) ? std::nullopt : make_legal_config(target, config))
      return std::move(*legal);
  }
  std::string why_not = "it failed when it was tuned";
  make_legal_config(target, start, &why_not);
  throw NoAnswer(fmt::format("no stored configuration of {} is legal at {}, nor is the default: {}",
                             spec.name, to_text(target.problem), why_not));
}

}  // namespace warptune
