#pragma once

#include <functional>

#include "db/lookup/choice.hpp"

namespace warptune {

/// Everything that decides whether a configuration is legal for a request.
struct LookupTarget {
  std::shared_ptr<const KernelVersion> version;  ///< If it is null, only the pins are checked.
  Gpu gpu;
  Problem problem;
  Bindings pins;
  std::int64_t alignment = 0;
  bool plain_launches_only = false;
};

struct LegalConfig {
  Config config;  ///< It has exactly the parameters of the target's spec.
  Job job;
};

/// Returns the configuration and its job if it passes db/spec/legality.hpp and has the target's pins and
/// alignment. If a rule or the alignment is broken, it sets `why_not`, which may be null.
std::optional<LegalConfig> make_legal_config(const LookupTarget& target, const Config& config,
                                             std::string* why_not = nullptr);

/// Returns the spec's default with the pins applied. If that is illegal or has failed, it tries changing up
/// to two parameters, and then the spec's variants. Throws NoAnswer if none is legal. The target must have a
/// version.
LegalConfig legal_default(const LookupTarget& target, const std::function<bool(const Config&)>& has_failed);

}  // namespace warptune
