#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "db/model/gpu.hpp"
#include "db/spec/spec.hpp"

namespace warptune::testing {

/// One variant of a built-in kernel, with a size at which it is legal and chosen.
struct VariantCase {
  std::string kernel;
  std::string variant;
  std::string size;
  int first_arch = 75;

  /// Returns text that can be part of a test's name.
  friend std::ostream& operator<<(std::ostream& out, const VariantCase& each);
};

/// Returns every variant of every built-in kernel, more than once where labels or sizes select other code.
std::vector<VariantCase> variant_cases();

/// Returns a repeatable sample of the variant's configurations. WARPTUNE_KERNEL_SAMPLES multiplies `count`.
std::vector<Config> sample_configs(const Spec& spec, const Gpu& gpu, const VariantCase& each, int count);

}  // namespace warptune::testing
