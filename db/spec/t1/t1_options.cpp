#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "db/base/words.hpp"
#include "db/spec/format/data_path.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/t1/t1_reader.hpp"

namespace warptune {
namespace {

using spec_keys::words;
using Options = std::vector<std::pair<Field, std::string>>;

bool starts_with_any(std::string_view option, std::span<const std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return option.starts_with(start); });
}

bool needs_a_value(std::string_view option) {
  constexpr auto flags =
      words("-Xptxas", "--ptxas-options", "-Xcompiler", "--compiler-options", "-ccbin", "-arch",
            "--gpu-architecture", "-gencode", "--generate-code", "-code", "--gpu-code", "-std", "--std",
            "-maxrregcount", "--maxrregcount", "-D", "--define-macro", "-U", "--undefine-macro", "-I",
            "--include-path", "-include", "--pre-include");
  return std::ranges::count(flags, option) != 0;
}

/// Returns one text per option, with its value. KTT splits its options at spaces, so an item may hold
/// several. A word that is no option stays with the one before it, as in "-DREAL=unsigned int".
Options whole_options(const std::vector<Field>& items) {
  Options options;
  for (const Field& item : items) {
    bool is_first_word = true;
    for (const std::string_view word : split_trimmed(item.text(), ' ')) {
      if (word.empty()) continue;
      if (!options.empty() && needs_a_value(options.back().second)) {
        std::string& flag = options.back().second;
        flag.append(flag.size() == 2 ? "" : "=").append(word);
      } else if (is_first_word || (word.size() > 1 && word[0] == '-' && std::isdigit(word[1] & 0xff) == 0)) {
        options.emplace_back(item, word);
      } else {
        options.back().second.append(" ").append(word);
      }
      is_first_word = false;
    }
  }
  return options;
}

/// Returns why an option is not passed to NVRTC, or nothing if it is.
std::optional<std::string_view> reason_to_leave_out(const std::string& option) {
  if (starts_with_any(option, words("-arch", "--gpu-architecture", "-gencode", "--generate-code", "-code",
                                    "--gpu-code"))) {
    // A kernel that asks for a target such as sm_90a has instructions that only that target has.
    const auto is_suffix = [](unsigned char digit, char letter) {
      return std::isdigit(digit) != 0 && (letter == 'a' || letter == 'f');
    };
    if (std::ranges::adjacent_find(option, is_suffix) != option.end()) return std::nullopt;
    return "the code is compiled for the GPU in use";
  }
  if (starts_with_any(option, words("-O0", "-O1", "-O2", "-O3"))) return "device code is always optimised";
  if (starts_with_any(option, words("-Xcompiler", "--compiler-options", "-ccbin")))
    return "no host code is compiled";
  if (starts_with_any(option, words("--expt-", "-expt-", "--extended-lambda", "-extended-lambda")))
    return "NVRTC allows what it enables";
  return std::nullopt;
}

}  // namespace

void read_t1_options(const Field& kernel, SourceGatherer& sources, T1Context& context) {
  for (const auto& [field, text] : sources.take_options(whole_options(kernel.items_of("CompilerOptions")))) {
    if (const auto reason = reason_to_leave_out(text)) {
      context.note(fmt::format("{}: '{}' is left out; {}", field.place(), text, *reason));
    } else {
      context.spec.options.emplace_back(with_doubled_braces(text));
    }
  }
}

}  // namespace warptune
