#include "tuner/tuning/failure_tally.hpp"

#include <algorithm>

namespace warptune {

namespace {

/// The status and the message's first line without its figures, which differ between candidates. A compiler's
/// file and line stay.
std::string gist_of(const Result& result) {
  std::string line =
      result.message.substr(0, std::min(result.message.find('\n'), result.message.find(": [")));
  const std::size_t place = result.status == Status::CompileFailed ? line.find("):") : std::string::npos;
  const auto figures = line.begin() + static_cast<std::ptrdiff_t>(place == std::string::npos ? 0 : place);
  line.erase(std::remove_if(figures, line.end(), [](unsigned char c) { return std::isdigit(c) != 0; }),
             line.end());
  return line.append(name_of(result.status));
}

}  // namespace

void FailureTally::add(const Result& result, std::int64_t count) {
  constexpr std::size_t max_causes = 100;
  if (result.status == Status::Ok) return;
  const std::string gist = gist_of(result);
  auto known =
      std::find_if(by_gist_.begin(), by_gist_.end(), [&](const auto& entry) { return entry.first == gist; });
  if (known == by_gist_.end() && by_gist_.size() >= max_causes) {
    known = std::find_if(by_gist_.begin(), by_gist_.end(),
                         [&](const auto& entry) { return entry.second.example.status == result.status; });
  }
  if (known == by_gist_.end()) known = by_gist_.insert(known, {gist, {result}});
  known->second.count += count;
}

std::vector<FailureTally::Cause> FailureTally::causes() const {
  std::vector<Cause> causes;
  causes.reserve(by_gist_.size());
  for (const auto& entry : by_gist_) causes.push_back(entry.second);
  std::stable_sort(causes.begin(), causes.end(),
                   [](const Cause& a, const Cause& b) { return a.count > b.count; });
  return causes;
}

std::int64_t FailureTally::total() const {
  std::int64_t sum = 0;
  for (const auto& entry : by_gist_) sum += entry.second.count;
  return sum;
}

}  // namespace warptune
