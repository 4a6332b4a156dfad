#include "tests/kernels/families.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <random>
#include <set>

#include "db/space/space.hpp"

namespace warptune::testing {

std::ostream& operator<<(std::ostream& out, const VariantCase& each) {
  std::string name = each.kernel + "_" + each.variant + "_" + each.size;
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return out << name;
}

std::vector<VariantCase> variant_cases() {
  std::vector<VariantCase> cases = {
      {"transpose", "naive", "33x31"},
      {"transpose", "skinny", "4112x3"},
      {"transpose", "skinny", "5x4112,type=f16"},
      {"transpose", "skinny", "1031x7,type=u8"},
      {"transpose", "skinny", "33x1031,type=f64"},
      {"transpose", "skinny", "24x1031,type=u8"},
      {"transpose", "skinny", "1031x70,type=f16"},
      {"transpose", "skinny", "1031x203,type=u8"},
      {"transpose", "aligned", "261x269,type=u8"},  // These three have other drifts than the sizes below.
      {"transpose", "aligned", "259x263,type=u8"},
      {"transpose", "aligned", "262x259,type=u8"},
      {"gather", "direct", "2500"},
      {"gather", "staged", "2500"},
      {"diffusion", "global", "35x70x3"},
      {"diffusion", "halo", "35x70x3"},
      {"diffusion", "overlapped", "35x70x3,type=f64"},
      {"diffusion", "row_march", "35x300x2"},
      {"diffusion", "texture", "35x40x3"},
      {"diffusion", "column_march", "35x300x2"},
      {"diffusion", "column_march", "35x71x1,type=f64"},
      {"diffusion", "fused", "70x132x19"},
      {"diffusion", "fused", "45x131x5"},
      {"diffusion", "fused", "40x66x9,type=f64"},
      {"record_load", "all_threads", "19x745"},
      {"record_load", "one_thread", "19x745"},
      {"record_load", "async", "19x745", 80},
      {"record_load", "bulk", "19x745", 90},
  };
  for (const std::string type : {"f32", "f64", "f16", "u8"}) {
    cases.push_back({"transpose", "tiled", "144x272,type=" + type});
    cases.push_back({"transpose", "packed", "272x272,type=" + type});
    cases.push_back({"transpose", "aligned", "261x259,type=" + type});
    cases.push_back({"transpose", "aligned", "1031x37,type=" + type});
    cases.push_back({"transpose", "wide", "67x1031,type=" + type});
    cases.push_back({"transpose", "wide", "48x514,type=" + type});
    cases.push_back({"transpose", "bulk", "272x272,type=" + type, 90});
  }
  for (const std::string mode : {"copy", "read", "write"}) {
    for (const std::string variant : {"direct", "staged", "flat"}) {
      cases.push_back({"copy", variant, "131x129,mode=" + mode});
    }
  }
  return cases;
}

std::vector<Config> sample_configs(const Spec& spec, const Gpu& gpu, const VariantCase& each, int count) {
  if (const char* factor = std::getenv("WARPTUNE_KERNEL_SAMPLES")) count *= std::stoi(factor);
  const Space space(spec, gpu, parse_problem(each.size, spec), {{"VARIANT", each.variant}});
  std::seed_seq seed(each.size.begin(), each.size.end());
  std::mt19937_64 random(seed);
  std::set<Config> configs;
  for (int i = 0; i < count; ++i) configs.insert(space.config(space.sample(random)));
  return {configs.begin(), configs.end()};
}

}  // namespace warptune::testing
