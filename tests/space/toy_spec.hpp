#pragma once

#include <string>
#include <vector>

#include "db/space/space.hpp"

namespace warptune::testing {

/// `values` is an expression for a list. The first value is the default.
inline Parameter toy_parameter(const std::string& name, const std::string& values,
                               const std::string& when = "") {
  Parameter parameter{.name = name, .values = Expression(values).list({})};
  parameter.default_value = parameter.values.front();
  if (!when.empty()) parameter.when = Expression(when);
  return parameter;
}

/// P0, P1 and so on, all with the same values.
inline std::vector<Parameter> toy_parameters(int count, const std::string& values) {
  std::vector<Parameter> parameters;
  parameters.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) parameters.push_back(toy_parameter("P" + std::to_string(i), values));
  return parameters;
}

/// A spec with nothing but a space.
inline Spec toy_spec(std::vector<Parameter> parameters, const std::vector<std::string>& constraints = {}) {
  Spec spec;
  spec.name = "toy";
  spec.parameters = std::move(parameters);
  for (const std::string& constraint : constraints) spec.constraints.emplace_back(constraint);
  return spec;
}

inline Space toy_space(const Spec& spec, const Bindings& pins = {}) {
  return {spec, typical_gpu(90), {}, pins};
}

}  // namespace warptune::testing
