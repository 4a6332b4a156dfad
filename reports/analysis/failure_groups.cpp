#include "reports/analysis/failure_groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>

#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

constexpr std::size_t min_failures_for_pattern = 3;

std::vector<MessageGroup> message_groups(const CandidateTable& table, std::span<const std::size_t> rows) {
  std::vector<MessageGroup> groups;
  std::unordered_map<std::string, std::size_t> group_of;
  for (const std::size_t row : rows) {
    std::string words = table.message(row);
    std::erase_if(words, [](char c) { return (c >= '0' && c <= '9') || c == '-' || c == '.'; });
    const auto [entry, added] = group_of.try_emplace(std::move(words), groups.size());
    if (added) groups.push_back({.example = row});
    ++groups[entry->second].count;
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.count > b.count; });
  return groups;
}

std::vector<std::string> values_in_common(const CandidateTable& table, std::span<const std::size_t> rows) {
  std::vector<std::string> shared;
  if (rows.size() < min_failures_for_pattern) return shared;
  for (const CandidateTable::Column& parameter : table.columns()) {
    const std::uint32_t code = parameter.active_code(rows.front());
    if (code == 0 || parameter.values.size() < 2) continue;
    if (std::all_of(rows.begin(), rows.end(),
                    [&](std::size_t row) { return parameter.active_code(row) == code; })) {
      shared.push_back(parameter.name + "=" + to_text(parameter.value(code)));
    }
  }
  return shared;
}

}  // namespace

std::vector<StatusGroup> group_failures(const Study& study) {
  const CandidateTable& table = study.candidates;
  std::map<Status, std::vector<std::size_t>> failed;
  for (const std::size_t row : std::span(study.ranking).subspan(study.timed))
    failed[table[row].status].push_back(row);
  std::vector<StatusGroup> causes;
  causes.reserve(failed.size());
  for (const auto& [status, rows] : failed) {
    causes.push_back({status, rows.size(), message_groups(table, rows), values_in_common(table, rows)});
  }
  std::stable_sort(causes.begin(), causes.end(),
                   [](const StatusGroup& a, const StatusGroup& b) { return a.count > b.count; });
  return causes;
}

std::string_view what_happened(Status status) {
  switch (status) {
    case Status::CompileFailed:
      return "did not compile";
    case Status::CannotLaunch:
      return "could not launch";
    case Status::WrongOutput:
      return "gave wrong output";
    case Status::Crashed:
      return "crashed";
    case Status::TimedOut:
      return "timed out";
    case Status::Ok:
      break;
  }
  return "had no valid time";
}

std::string failures_finding(const Study& study, const std::vector<StatusGroup>& causes) {
  const std::size_t total = study.candidates.size();
  if (total == 0) return "No candidate was tried.";
  const std::string among = counted(total, study.thinned ? "kept candidate" : "candidate");
  if (causes.empty()) return fmt::format("No failures among {}.", among);
  std::vector<std::string> parts;
  parts.reserve(causes.size());
  for (const StatusGroup& cause : causes)
    parts.push_back(fmt::format("{} {}", grouped(cause.count), what_happened(cause.status)));
  return fmt::format("Of {}, {}.", among, listed(parts));
}

}  // namespace warptune::reports
