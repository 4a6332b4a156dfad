#pragma once

#include <warptune/launch.h>

#include <vector>

#include "db/base/error.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// Wraps a rule of the C interface for a spec. Without the key "computed", it only leaves candidates out.
inline CallerRule caller_rule(const Spec& spec, warptune_rule rule, void* context) {
  return [rule, context, names = spec.computed.value_or(std::vector<std::string>{})](
             const Bindings& scope) -> std::optional<Bindings> {
    std::vector<std::int64_t> values(names.size());
    const int verdict = rule(context, to_json(scope).c_str(), values.data(), values.size());
    if (verdict < 0) throw Error("the caller's rule failed");
    if (verdict == 0) return std::nullopt;
    Bindings computed;
    for (std::size_t i = 0; i < names.size(); ++i) computed.set(names[i], values[i]);
    return computed;
  };
}

}  // namespace warptune
