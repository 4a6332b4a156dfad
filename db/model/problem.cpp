#include "db/model/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/expr/value.hpp"

namespace warptune {

namespace {

/// One setting of a size: "rows=5", or the second number of "4x5", which has a position but no name.
struct SizePart {
  std::string name;
  std::string text;
  std::size_t position = 0;
};

[[noreturn]] void refuse_size(std::string_view size, std::string_view why) {
  throw InputError(fmt::format("bad size '{}': {}", size, why));
}

std::vector<SizePart> size_parts(std::string_view size) {
  std::vector<SizePart> parts;
  for (const std::string_view piece : split_trimmed(size, ',')) {
    const std::vector<std::string_view> sides = split_trimmed(piece, '=');
    if (sides.size() == 1 && parts.empty()) {
      std::string shape(piece);
      std::replace(shape.begin(), shape.end(), 'X', 'x');
      for (const std::string_view number : split_trimmed(shape, 'x')) {
        parts.push_back({"", std::string(number), parts.size()});
      }
    } else if (sides.size() == 2 && !sides[0].empty() && !sides[1].empty()) {
      parts.push_back({std::string(sides[0]), std::string(sides[1])});
    } else {
      refuse_size(size, "write it as 4096x2048, or as name=value pairs between commas");
    }
  }
  return parts;
}

std::int64_t dimension_value(std::string_view size, const SizePart& part) {
  const Value value = parse_value(part.text);
  const auto* integer = std::get_if<std::int64_t>(&value);
  if (integer == nullptr || *integer < 1) {
    refuse_size(size,
                fmt::format("{} must be a whole number from 1 to 2^63 - 1, not '{}'", part.name, part.text));
  }
  return *integer;
}

void refuse_repeats(std::string_view size, const std::vector<SizePart>& parts) {
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    if (std::any_of(parts.begin(), part, [&](const SizePart& other) { return other.name == part->name; })) {
      refuse_size(size, fmt::format("{} is given twice", part->name));
    }
  }
}

template <class Pairs>
auto* value_named(Pairs& pairs, const std::string& name) {
  const auto found = std::find_if(pairs.begin(), pairs.end(), [&](auto& pair) { return pair.first == name; });
  return found != pairs.end() ? &found->second : nullptr;
}

}  // namespace

std::string to_text(const Problem& problem) {
  std::vector<std::string> parts;
  parts.reserve(problem.dimensions.size() + problem.labels.size());
  for (const auto& [name, size] : problem.dimensions) parts.push_back(fmt::format("{}={}", name, size));
  for (const auto& [name, value] : problem.labels) parts.push_back(fmt::format("{}={}", name, value));
  return joined(parts, ",");
}

Problem parse_problem(std::string_view text) {
  Problem problem;
  std::vector<SizePart> parts = size_parts(text);
  for (SizePart& part : parts) {
    const bool unnamed = part.name.empty();
    if (unnamed) {
      part.name =
          part.position < 3 ? std::string(1, "xyz"[part.position]) : fmt::format("d{}", part.position);
    }
    const Value value = parse_value(part.text);
    if (unnamed || std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value)) {
      problem.dimensions.emplace_back(part.name, dimension_value(text, part));
    } else {
      problem.labels.emplace_back(part.name, part.text);
    }
  }
  refuse_repeats(text, parts);
  return problem;
}

Problem parse_problem(std::string_view text, const Problem& base) {
  std::vector<std::string> names;
  names.reserve(base.dimensions.size() + base.labels.size());
  for (const auto& dimension : base.dimensions) names.push_back(dimension.first);
  for (const auto& label : base.labels) names.push_back(label.first);
  const std::string known =
      names.empty() ? "the kernel has no dimensions" : "the kernel has " + joined(names);

  Problem problem = base;
  std::vector<SizePart> parts = size_parts(text);
  for (SizePart& part : parts) {
    if (part.name.empty()) {
      if (part.position >= base.dimensions.size()) refuse_size(text, "too many numbers; " + known);
      part.name = names[part.position];
    }
    if (std::int64_t* size = value_named(problem.dimensions, part.name)) {
      *size = dimension_value(text, part);
    } else if (std::string* label = value_named(problem.labels, part.name)) {
      *label = part.text;
    } else {
      refuse_size(text,
                  fmt::format("unknown name '{}'; {}{}", part.name, known, suggestion(part.name, names)));
    }
  }
  refuse_repeats(text, parts);
  return problem;
}

double distance(const Problem& a, const Problem& b) {
  constexpr double unrelated = std::numeric_limits<double>::infinity();
  if (a.labels != b.labels || a.dimensions.size() != b.dimensions.size()) return unrelated;
  double sum = 0;
  for (std::size_t i = 0; i < a.dimensions.size(); ++i) {
    if (a.dimensions[i].first != b.dimensions[i].first) return unrelated;
    const double apart =
        std::log2(static_cast<double>(a.dimensions[i].second) / static_cast<double>(b.dimensions[i].second));
    sum += apart * apart;
  }
  return std::sqrt(sum);
}

}  // namespace warptune
