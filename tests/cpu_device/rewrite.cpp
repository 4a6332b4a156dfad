#include "tests/cpu_device/rewrite.hpp"

#include <string_view>

namespace warptune::testing {

namespace {

constexpr std::size_t nowhere = std::string::npos;

/// `extern thread_local T name[];` becomes `static T (&name)[] = DynamicShared{};`.
void rewrite_dynamic_shared(std::string& source) {
  constexpr std::string_view shared = "thread_local", external = "extern ";
  for (std::size_t at = 0; (at = source.find(shared, at)) != nowhere; ++at) {
    const std::size_t begin = source.find_last_of(";{}\n", at) + 1;
    const std::size_t length = source.find(';', at) - begin;
    std::string declaration = source.substr(begin, length);
    if (declaration.find(external) == nowhere || declaration.find('[') == nowhere) continue;
    declaration.erase(declaration.find(shared), shared.size());
    declaration.replace(declaration.find(external), external.size(), "static ");
    const std::size_t name_end = declaration.find_last_not_of(' ', declaration.find('[') - 1) + 1;
    declaration.insert(name_end, ")");
    declaration.insert(declaration.find_last_of(" *>\n", name_end) + 1, "(&");
    source.replace(begin, length, declaration + " = ::warptune_cpu::DynamicShared{}");
  }
}

/// Returns the position of the first character of `wanted`, from `at` on, that is outside any parentheses.
std::size_t find_outside_parentheses(const std::string& source, std::size_t at, std::string_view wanted) {
  for (int depth = 0; at < source.size(); ++at) {
    if (source[at] == '(') ++depth;
    if (source[at] == ')') --depth;
    if (depth == 0 && wanted.find(source[at]) != nowhere) return at;
  }
  return nowhere;
}

/// The bounds move into the kernel's body, where its template arguments are in scope.
void rewrite_launch_bounds(std::string& source) {
  constexpr std::string_view keyword = "__launch_bounds__";
  for (std::size_t at = 0; (at = source.find(keyword, at)) != nowhere;) {
    const std::size_t close = find_outside_parentheses(source, at, ")");
    if (close == nowhere) return;
    const std::string bounds = source.substr(at + keyword.size(), close + 1 - at - keyword.size());
    source.erase(at, close + 1 - at);
    const std::size_t body = find_outside_parentheses(source, at, "{;");
    if (body != nowhere && source[body] == '{') {
      source.insert(body + 1, "if (!__cpu_allows_block" + bounds + ") return;");
    }
  }
}

}  // namespace

std::string rewrite_for_host(std::string source) {
  rewrite_dynamic_shared(source);
  rewrite_launch_bounds(source);
  return source;
}

}  // namespace warptune::testing
