#pragma once

#include <functional>

#include "db/lookup/choice.hpp"

namespace warptune {

/// What a configuration has to suit.
struct LookupTarget {
  std::shared_ptr<const KernelVersion> version;  ///< Null: only the pins can be checked.
  Gpu gpu;
  Problem problem;
  Bindings pins;
  std::int64_t alignment = 0;
};

struct LegalConfig {
  Config config;  ///< In terms of the target's spec.
  Job job;
};

/// The configuration worked out for the target, if it is legal there. Otherwise `why_not`, if given, says
/// why.
std::optional<LegalConfig> make_legal_config(const LookupTarget& target, const Config& config,
                                             std::string* why_not = nullptr);

/// The spec's default with the pins; if that is not legal, what is legal and differs from it least. Throws
/// NoAnswer if nothing within two changes is.
LegalConfig legal_default(const LookupTarget& target, const std::function<bool(const Config&)>& has_failed);

}  // namespace warptune
