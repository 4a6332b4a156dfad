#include "tuner/tuning/failure_tally.hpp"

#include <algorithm>

namespace warptune {

namespace {

/// Returns a text that is equal for failures with the same cause: the status, and the first line of the
/// message without its numbers. The file and line of a compile error are kept.
std::string cause_key(const Result& result) {
  std::string line =
      result.message.substr(0, std::min(result.message.find('\n'), result.message.find(": [")));
  const std::size_t location_end =
      result.status == Status::CompileFailed ? line.find("):") : std::string::npos;
  const auto figures =
      line.begin() + static_cast<std::ptrdiff_t>(location_end == std::string::npos ? 0 : location_end);
  line.erase(std::remove_if(figures, line.end(), [](unsigned char c) { return std::isdigit(c) != 0; }),
             line.end());
  return line.append(name_of(result.status)).append(result.inconclusive ? "?" : "");
}

}  // namespace

void FailureTally::add(const Result& result, std::int64_t count) {
  constexpr std::size_t max_causes = 100;
  if (result.status == Status::Ok) return;
  const std::string key = cause_key(result);
  auto known = std::find_if(causes_by_key_.begin(), causes_by_key_.end(),
                            [&](const auto& entry) { return entry.first == key; });
  if (known == causes_by_key_.end() && causes_by_key_.size() >= max_causes) {
    known = std::find_if(causes_by_key_.begin(), causes_by_key_.end(),
                         [&](const auto& entry) { return entry.second.example.status == result.status; });
  }
  if (known == causes_by_key_.end()) known = causes_by_key_.insert(known, {key, {result}});
  known->second.count += count;
}

std::vector<FailureTally::Cause> FailureTally::causes() const {
  std::vector<Cause> causes;
  causes.reserve(causes_by_key_.size());
  for (const auto& entry : causes_by_key_) causes.push_back(entry.second);
  std::stable_sort(causes.begin(), causes.end(),
                   [](const Cause& a, const Cause& b) { return a.count > b.count; });
  return causes;
}

std::int64_t FailureTally::total() const {
  std::int64_t sum = 0;
  for (const auto& entry : causes_by_key_) sum += entry.second.count;
  return sum;
}

}  // namespace warptune
