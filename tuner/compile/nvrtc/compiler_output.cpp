#include "tuner/compile/nvrtc/compiler_output.hpp"

#include <algorithm>
#include <charconv>

#include "db/base/words.hpp"

namespace warptune {

namespace {

constexpr std::size_t absent = std::string_view::npos;
constexpr std::string_view decimal_digits = "0123456789";

int number_at(std::string_view text, std::size_t at) {
  int number = 0;
  if (at < text.size()) std::from_chars(text.data() + at, text.data() + text.size(), number);
  return number;
}

int number_before(std::string_view text, std::string_view words) {
  const std::size_t at = text.find(words);
  return at == absent || at == 0 ? 0 : number_at(text, text.find_last_not_of(decimal_digits, at - 1) + 1);
}

/// Returns the size of a PTX parameter such as ".param .u64 .ptr .align 1 name" or ".param .align 64 .b8
/// name[128]".
int declared_bytes(std::string_view declaration) {
  int bits = 0;
  for (const std::string_view word : split_trimmed(declaration, ' ')) {
    if (bits == 0 && word.starts_with('.') && word.find_first_of(decimal_digits) == 2)
      bits = number_at(word, 2);
  }
  const std::size_t bracket = declaration.find('[');
  return bits / 8 * (bracket == absent ? 1 : number_at(declaration, bracket + 1));
}

}  // namespace

std::optional<std::vector<int>> argument_bytes(std::string_view ptx, const std::string& kernel) {
  const std::string opening = ".entry " + kernel + '(';
  const std::size_t at = ptx.find(opening);
  if (at == absent) return std::nullopt;
  const std::string_view rest = ptx.substr(at + opening.size());
  std::vector<int> sizes;
  for (const std::string_view declaration : split_trimmed(rest.substr(0, rest.find(')')), ',')) {
    sizes.push_back(declared_bytes(declaration));
  }
  return sizes;
}

Resources reported_resources(std::string_view log, const std::string& kernel) {
  const std::size_t at = log.find("entry function '" + kernel + '\'');
  if (at == absent) return {};
  const std::string_view report = log.substr(at, log.find("Compiling entry function", at) - at);
  return {number_before(report, " registers"), number_before(report, " bytes spill stores"),
          number_before(report, " bytes smem")};
}

std::string errors_in(std::string_view log) {
  constexpr std::size_t longest = 1500;
  const std::size_t first = std::min({log.find(": error"), log.find("error:"), log.find("error   :")});
  if (first != absent) log.remove_prefix(log.rfind('\n', first) + 1);
  std::string errors;
  while (!log.empty() && errors.size() < longest) {
    const std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(line.size() + 1, log.size()));
    if (trimmed(line).empty() || line.starts_with("ptxas info") || line.starts_with("ptxas    ")) continue;
    errors.append(line.substr(0, longest)).append("\n");
  }
  return std::string(trimmed(errors));
}

}  // namespace warptune
