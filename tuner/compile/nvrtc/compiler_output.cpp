#include "tuner/compile/nvrtc/compiler_output.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"

namespace warptune {

namespace {

constexpr std::size_t absent = std::string_view::npos;
constexpr std::string_view decimal_digits = "0123456789";

/// The front end calls an error catastrophic if it cannot open, write or map a file, or gets no memory.
constexpr std::array machine_failure_signs{"catastrophic error", "cannot open",       "could not open",
                                           "failed to open",     "out of memory",     "memory allocation",
                                           "no space left",      "internal compiler", "internal error"};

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

std::vector<std::string> argument_types(const std::string& signature) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(signature.c_str(), nullptr, nullptr, nullptr), std::free);
  if (demangled == nullptr) return {};
  // The text is "void name<void (A, B)>()". It has "(*)" before the list if the kernel was given as a
  // pointer.
  std::string_view text = demangled.get();
  text.remove_prefix(text.find('('));
  if (text.starts_with("(*)")) text.remove_prefix(3);
  std::vector<std::string> types;
  int depth = 0;
  for (std::size_t start = 1, at = 1; at < text.size() && depth >= 0; ++at) {
    if (std::string_view("(<[").find(text[at]) != absent) ++depth;
    if (std::string_view(")>]").find(text[at]) != absent) --depth;
    if (depth > 0 || (depth == 0 && text[at] != ',')) continue;
    if (at > start) types.emplace_back(trimmed(text.substr(start, at - start)));
    start = at + 1;
  }
  return types;
}

Resources reported_resources(std::string_view log, const std::string& kernel) {
  const std::size_t at = log.find("entry function '" + kernel + '\'');
  if (at == absent) return {};
  const std::string_view report = log.substr(at, log.find("Compiling entry function", at) - at);
  return {number_before(report, " registers"), number_before(report, " bytes spill stores"),
          number_before(report, " bytes smem")};
}

Resources largest_resources(std::string_view log) {
  Resources most;
  for (const std::string_view line : split_trimmed(log, '\n')) {
    most = {std::max(most.registers, number_before(line, " registers")),
            std::max(most.spill_bytes, number_before(line, " bytes spill stores")),
            std::max(most.shared_bytes, number_before(line, " bytes smem"))};
  }
  return most;
}

std::string errors_in(std::string_view log) {
  constexpr std::size_t longest = 1500;
  const std::size_t first = std::min({log.find(": error"), log.find("error:"), log.find("Error:"),
                                      log.find("error   :"), log.find("fatal   :")});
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

bool blames_machine(std::string_view errors, std::span<const std::filesystem::path> include_dirs) {
  const std::string first_line = lower_case(std::string(errors.substr(0, errors.find('\n'))));
  const auto says = [&](std::string_view words) { return first_line.find(words) != absent; };
  // An error in one of CUDA's headers is the source's if a template was given arguments that it refuses.
  const auto holds_error = [&](const std::filesystem::path& dir) { return errors.starts_with(dir.native()); };
  if (std::ranges::any_of(include_dirs, holds_error) && errors.find("detected during") == absent) return true;
  // Ordinary errors and #error quote the source, so their words prove nothing.
  if (says("): error") || says("#error directive")) return false;
  return std::ranges::any_of(machine_failure_signs, says);
}

}  // namespace warptune
