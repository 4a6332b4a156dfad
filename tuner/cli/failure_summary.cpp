#include "tuner/cli/failure_summary.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace warptune {

void print_failures(const FailureTally& failures) {
  constexpr std::size_t max_shown = 8;
  const std::vector<FailureTally::Cause> causes = failures.causes();
  for (std::size_t i = 0; i < std::min(causes.size(), max_shown); ++i) {
    const auto& [example, count] = causes[i];
    std::string text = fmt::format("  {} {}{} {}\n", count, name_of(example.status),
                                   count == 1 ? ":" : ", such as", to_text(example.config));
    text += "      ";
    for (const char c : example.message) text += c == '\n' ? "\n      " : std::string(1, c);
    print_line(text);
    if (example.inconclusive)
      print_line("      This is not held against the candidate, and the next run tries it again.");
  }
  if (causes.size() > max_shown)
    print_line(fmt::format("  and {} more causes; --json lists them", causes.size() - max_shown));
}

Json json_of(const FailureTally& failures) {
  Json list = Json::array();
  for (const auto& [example, count] : failures.causes()) {
    list.push_back({{"status", name_of(example.status)},
                    {"count", count},
                    {"message", example.message},
                    {"config", json_of(example.config)},
                    {"inconclusive", example.inconclusive}});
  }
  return list;
}

}  // namespace warptune
