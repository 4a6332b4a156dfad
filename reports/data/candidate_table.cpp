#include "reports/data/candidate_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/spec/job.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

constexpr std::size_t longest_message_bytes = 1500;

// Files from other tuners spell the same value as 1, 1.0 or true.
Value canonical(const Value& value) {
  if (const bool* flag = std::get_if<bool>(&value)) return std::int64_t{*flag ? 1 : 0};
  const double* number = std::get_if<double>(&value);
  if (number != nullptr && *number == std::floor(*number) && std::abs(*number) < 1e15) {
    return static_cast<std::int64_t>(*number);
  }
  return value;
}

void set_code(std::u32string& key, std::size_t column, std::uint32_t code) {
  if (key.size() <= column) key.resize(column + 1);
  key[column] = code;
}

// Returns the names that an expression uses, directly or through derived names.
std::set<std::string> names_behind(const Expression& expression, const Spec& spec) {
  std::set<std::string> names(expression.names().begin(), expression.names().end());
  for (const NamedExpression& derived : std::views::reverse(spec.derived)) {
    if (names.contains(derived.name))
      names.insert(derived.value.names().begin(), derived.value.names().end());
  }
  return names;
}

bool is_inactive(const Parameter& parameter, const Bindings& scope) {
  try {
    return !parameter.when.holds(scope);
  } catch (const InputError&) {
    return false;  // An old configuration may lack a name that the rule needs.
  }
}

}  // namespace

std::vector<std::uint32_t> CandidateTable::Column::sorted_codes() const {
  std::vector<std::uint32_t> sorted(values.size());
  std::iota(sorted.begin(), sorted.end(), 1);
  std::sort(sorted.begin(), sorted.end(), [&](std::uint32_t a, std::uint32_t b) {
    const double x = as_number(value(a)).value_or(INFINITY), y = as_number(value(b)).value_or(INFINITY);
    return x != y ? x < y : value(a) < value(b);
  });
  return sorted;
}

std::size_t CandidateTable::column(const std::string& name) {
  const auto [entry, added] = column_of_.try_emplace(name, columns_.size());
  if (added) {
    columns_.push_back(
        {.name = name, .codes = std::vector<std::uint32_t>(size()), .inactive = std::vector<bool>(size())});
  }
  return entry->second;
}

std::size_t CandidateTable::put(const Result& result) {
  std::u32string key;
  key.reserve(columns_.size());
  for (const auto& [name, value] : result.config) {
    const std::size_t position = column(name);
    Column& parameter = columns_[position];
    const auto [code, added] = parameter.code_of.try_emplace(canonical(value), parameter.values.size() + 1);
    if (added) parameter.values.push_back(value);
    set_code(key, position, code->second);
  }

  const auto [entry, new_row] = row_of_.try_emplace(std::move(key), size());
  if (new_row) {
    rows_.emplace_back();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      columns_[i].codes.push_back(i < entry->first.size() ? entry->first[i] : 0);
      columns_[i].inactive.push_back(false);
    }
  }

  const auto [message, new_message] =
      message_of_.try_emplace(shortened(result.message, longest_message_bytes), messages_.size());
  if (new_message) messages_.push_back(message->first);
  rows_[entry->second] = {result.status,    result.timing,       result.resources,
                          result.occupancy, result.memory_bytes, message->second, result.max_error};
  return entry->second;
}

void CandidateTable::mark_inactive(const Spec& spec, const Gpu& gpu, const Problem& problem) {
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.when.empty()) continue;
    const std::size_t position = column(parameter.name);
    std::vector<const Column*> deciding;
    for (const std::string& name : names_behind(parameter.when, spec)) {
      if (const auto found = column_of_.find(name); found != column_of_.end()) {
        deciding.push_back(&columns_[found->second]);
      }
    }
    // Making a scope is slow, so the rule is evaluated once for each combination of what it reads.
    std::unordered_map<std::u32string, bool> known;
    std::u32string key;
    for (std::size_t row = 0; row < size(); ++row) {
      key.clear();
      for (const Column* input : deciding) key += static_cast<char32_t>(input->codes[row]);
      const auto [answer, added] = known.try_emplace(key);
      if (added) answer->second = is_inactive(parameter, make_scope(spec, gpu, problem, config(row)));
      columns_[position].inactive[row] = answer->second;
    }
  }
}

std::optional<std::size_t> CandidateTable::find(const Config& config) const {
  std::u32string key;
  for (const auto& [name, value] : config) {
    const auto position = column_of_.find(name);
    if (position == column_of_.end()) return std::nullopt;
    const auto& code_of = columns_[position->second].code_of;
    const auto code = code_of.find(canonical(value));
    if (code == code_of.end()) return std::nullopt;
    set_code(key, position->second, code->second);
  }
  const auto row = row_of_.find(key);
  return row == row_of_.end() ? std::nullopt : std::optional(row->second);
}

Config CandidateTable::config(std::size_t row) const {
  Config config;
  for (const auto& [name, position] : column_of_) {
    const Column& parameter = columns_[position];
    if (parameter.codes[row] != 0) config.set(name, parameter.value(parameter.codes[row]));
  }
  return config;
}

std::string CandidateTable::describe(std::size_t row) const {
  std::vector<std::string> settings;
  for (const Column& parameter : columns_) {
    if (const std::uint32_t code = parameter.active_code(row)) {
      settings.push_back(parameter.name + "=" + to_text(parameter.value(code)));
    }
  }
  return joined(settings, " ");
}

std::vector<std::size_t> CandidateTable::ranking() const {
  std::vector<std::pair<double, std::size_t>> by_time;
  by_time.reserve(size());
  for (std::size_t row = 0; row < size(); ++row) {
    by_time.emplace_back(rows_[row].timed() ? rows_[row].timing.median_us : INFINITY, row);
  }
  std::sort(by_time.begin(), by_time.end());
  std::vector<std::size_t> rows;
  rows.reserve(size());
  for (const auto& entry : by_time) rows.push_back(entry.second);
  return rows;
}

}  // namespace warptune::reports
