#include "tuner/compile/nvrtc/embedded_headers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/embedded_file.hpp"
#include "db/spec/format/source_scan.hpp"

namespace warptune {

std::span<const EmbeddedFile> standard_headers();

namespace {

bool defines_tensor_map(const std::string& text) {
  if (text.find("CUtensorMap") == std::string::npos) return false;
  const std::vector<SourceToken> code = scan_source(text).code;
  for (std::size_t i = 0; i + 1 < code.size(); ++i) {
    const std::string_view after = code[i + 1].text;
    if (code[i].text.starts_with("CUtensorMap") &&
        (after == "{" || after == "=" || (after == ";" && code[i].text == "CUtensorMap")))
      return true;
  }
  return false;
}

}  // namespace

std::string_view embedded_header(std::string_view name) {
  return std::ranges::find(standard_headers(), name, &EmbeddedFile::name)->text;
}

std::string all_embedded_headers() {
  std::string text;
  for (const EmbeddedFile& header : standard_headers()) text += header.text;
  return text;
}

std::map<std::string, std::string> nvrtc_headers(const Program& program) {
  std::map<std::string, std::string> headers;
  for (const auto& [name, text] : standard_headers()) {
    if (name.starts_with("warptune/")) continue;
    headers.emplace(name, text);
    headers.emplace(fmt::format("c{}", name.substr(0, name.size() - 2)),
                    fmt::format("#include <{}>\n", name));
  }
  for (const char* built_in : {"assert.h", "cassert", "cuda_runtime.h", "device_launch_parameters.h"})
    headers.emplace(built_in, "");
  const bool has_own =
      std::ranges::any_of(program.files, [](const auto& file) { return defines_tensor_map(file.second); });
  headers.emplace("cuda.h", has_own ? "" : embedded_header("warptune/tensor_map.h"));

  const std::string in_std = "namespace std { using namespace cuda::std; }\n";
  for (const char* name : {"array", "bit", "complex", "concepts", "functional", "limits", "numbers",
                           "numeric", "optional", "ratio", "span", "tuple", "type_traits", "utility"})
    headers.emplace(name, fmt::format("#include <cuda/std/{}>\n{}", name, in_std));
  // libcu++ had the algorithms for years before it gave their header the public name.
  headers.emplace("algorithm",
                  "#if __has_include(<cuda/std/algorithm>)\n#include <cuda/std/algorithm>\n#else\n#include "
                  "<cuda/std/__algorithm_>\n#endif\n" +
                      in_std);
  return headers;
}

}  // namespace warptune
