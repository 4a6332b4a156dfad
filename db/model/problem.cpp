#include "db/model/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "db/base/error.hpp"
#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"
#include "db/expr/element_type.hpp"
#include "db/model/size_syntax.hpp"

namespace warptune {
namespace {

std::string folded_word(std::string_view word) { return lower_case(std::string(trimmed(word))); }

std::optional<ElementType> element_type_in_label(std::string_view value) {
  std::string name = folded_word(value);
  if (name.starts_with("fp")) name.erase(1, 1);
  return parse_element_type(name);
}

bool same_but_for_case(std::string_view a, std::string_view b) { return folded_word(a) == folded_word(b); }

bool same_element_type(std::string_view a, std::string_view b) {
  const std::optional<ElementType> type = element_type_in_label(a);
  return type && type == element_type_in_label(b);
}

/// Returns the known word that `typed` is, or else the only one that `alike` pairs it with, or else null.
const std::string* word_meant(const std::string& typed, std::span<const std::string> known,
                              bool (*alike)(std::string_view, std::string_view)) {
  if (const auto same = std::ranges::find(known, typed); same != known.end()) return &*same;
  const auto is_alike = [&](const std::string& word) { return alike(typed, word); };
  return std::ranges::count_if(known, is_alike) == 1 ? &*std::ranges::find_if(known, is_alike) : nullptr;
}

const std::string* label_value_meant(const std::string& typed, std::span<const std::string> known) {
  const std::string* value = word_meant(typed, known, same_but_for_case);
  return value != nullptr ? value : word_meant(typed, known, same_element_type);
}

void refuse_repeats(std::string_view size, const std::vector<SizePart>& parts) {
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    if (std::any_of(parts.begin(), part, [&](const SizePart& other) { return other.name == part->name; })) {
      refuse_size(size, fmt::format("{} is given twice", part->name));
    }
  }
}

/// Reads a size without a spec. `is_dimension` decides for each value that has a name.
Problem problem_without_spec(std::string_view text, bool (*is_dimension)(std::string_view)) {
  Problem problem;
  std::vector<SizePart> parts = size_parts(text);
  for (SizePart& part : parts) {
    if (part.kind == SizePart::Kind::Number) {
      part.name =
          part.position < 3 ? std::string(1, "xyz"[part.position]) : fmt::format("d{}", part.position);
    } else if (part.kind == SizePart::Kind::Word) {
      if (!element_type_in_label(part.text)) refuse_word(text, part, "write it as name=value");
      part.name = "type";
    }
    if (part.kind == SizePart::Kind::Number || is_dimension(part.text)) {
      problem.dimensions.emplace_back(part.name, dimension_value(text, part));
    } else {
      problem.labels.emplace_back(part.name, part.text);
    }
  }
  refuse_repeats(text, parts);
  return problem;
}

/// Applies the text of a size to a problem whose names are known.
class SizeReader {
 public:
  SizeReader(std::string_view text, const Problem& base,
             std::span<const std::vector<std::string>> label_values)
      : text_(text), base_(base), label_values_(label_values), parts_(size_parts(text)) {
    names_.reserve(base.dimensions.size() + base.labels.size());
    for (const auto& dimension : base.dimensions) names_.push_back(dimension.first);
    for (const auto& label : base.labels) names_.push_back(label.first);
  }

  SizeRange read() {
    SizeRange range{base_, base_};
    for (SizePart& part : parts_) {
      const std::size_t index = name_index(part);
      part.name = names_[index];
      if (index < base_.dimensions.size()) {
        std::tie(range.low.dimensions[index].second, range.high.dimensions[index].second) =
            dimension_range(text_, part);
      } else {
        const std::size_t label = index - base_.dimensions.size();
        range.low.labels[label].second = range.high.labels[label].second = label_value(label, part);
      }
    }
    refuse_repeats(text_, parts_);
    return range;
  }

 private:
  std::string known_names() const {
    return names_.empty() ? "the kernel has no dimensions" : "the kernel has " + joined(names_);
  }

  std::span<const std::string> values_of(std::size_t label) const {
    if (label_values_.empty()) return {&base_.labels[label].second, 1};
    return label_values_[label];
  }

  std::size_t name_index(const SizePart& part) const {
    if (part.kind == SizePart::Kind::Word) return base_.dimensions.size() + label_of_word(part);
    if (part.kind == SizePart::Kind::Number) {
      if (part.position >= base_.dimensions.size()) refuse_size(text_, "too many numbers; " + known_names());
      return part.position;
    }
    if (const std::string* name = word_meant(part.name, names_, same_but_for_case))
      return static_cast<std::size_t>(name - names_.data());
    refuse_size(text_, fmt::format("unknown name '{}'; {}{}", part.name, known_names(),
                                   suggestion(part.name, names_)));
  }

  /// Words that give every label are in the labels' order. Otherwise a word must suit only one label.
  std::size_t label_of_word(const SizePart& part) const {
    if (std::ranges::count(parts_, SizePart::Kind::Word, &SizePart::kind) == std::ssize(base_.labels))
      return part.position;
    std::vector<std::size_t> suited;
    for (std::size_t label = 0; label < base_.labels.size(); ++label) {
      if (label_value_meant(part.text, values_of(label)) != nullptr) suited.push_back(label);
    }
    if (suited.size() != 1) refuse_word(text_, part, "write it as name=value; " + known_names());
    return suited.front();
  }

  std::string label_value(std::size_t label, const SizePart& part) const {
    if (const std::string* value = label_value_meant(part.text, values_of(label))) return *value;
    if (part.kind == SizePart::Kind::Named && label_values_.empty()) return part.text;
    const std::string choices = fmt::format("{} is one of {}", part.name, joined(values_of(label)));
    if (part.kind == SizePart::Kind::Word) refuse_word(text_, part, choices);
    refuse_size(text_, fmt::format("{}, not '{}'", choices, part.text));
  }

  std::string_view text_;
  const Problem& base_;
  std::span<const std::vector<std::string>> label_values_;
  std::vector<SizePart> parts_;
  std::vector<std::string> names_;  ///< The dimensions, and then the labels.
};

std::string text_between(const Problem& low, const Problem& high) {
  std::vector<std::string> parts;
  parts.reserve(low.dimensions.size() + low.labels.size());
  for (std::size_t i = 0; const auto& [name, first] : low.dimensions) {
    const std::int64_t last = high.dimensions[i++].second;
    parts.push_back(first == last ? fmt::format("{}={}", name, first)
                                  : fmt::format("{}={}..{}", name, first, last));
  }
  for (const auto& [name, value] : low.labels) parts.push_back(fmt::format("{}={}", name, value));
  return joined(parts, ",");
}

}  // namespace

bool SizeRange::contains(const Problem& problem) const {
  if (!same_shape(low, problem)) return false;
  for (std::size_t i = 0; i < low.dimensions.size(); ++i) {
    if (problem.dimensions[i] < low.dimensions[i] || problem.dimensions[i] > high.dimensions[i]) return false;
  }
  return true;
}

std::vector<std::size_t> SizeRange::varying_dimensions() const {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < low.dimensions.size(); ++i) {
    if (low.dimensions[i] != high.dimensions[i]) indices.push_back(i);
  }
  return indices;
}

std::string to_text(const Problem& problem) { return text_between(problem, problem); }

std::string to_text(const SizeRange& range) { return text_between(range.low, range.high); }

bool same_shape(const Problem& a, const Problem& b) {
  const auto same_name = [](const auto& x, const auto& y) { return x.first == y.first; };
  return a.labels == b.labels && std::ranges::equal(a.dimensions, b.dimensions, same_name);
}

Problem parse_problem(std::string_view text) { return problem_without_spec(text, is_plain_number); }

Problem parse_new_problem(std::string_view text) {
  return means_no_size(text) ? Problem{} : problem_without_spec(text, looks_like_a_number);
}

Problem parse_problem(std::string_view text, const Problem& base,
                      std::span<const std::vector<std::string>> label_values) {
  SizeRange range = parse_size_range(text, base, label_values);
  if (!range.is_one_size()) refuse_size(text, "a range can only be tuned; give one size here");
  return std::move(range.low);
}

SizeRange parse_size_range(std::string_view text, const Problem& base,
                           std::span<const std::vector<std::string>> label_values) {
  if (base == Problem{} && means_no_size(text)) return {};
  return SizeReader(text, base, label_values).read();
}

bool means_no_size(std::string_view text) { return folded_word(text) == "none"; }

bool spells_labels_of(std::string_view text, const Problem& problem) {
  return std::ranges::all_of(size_parts(text), [&](const SizePart& part) {
    const auto is_label = [&](const auto& label) { return label.second == part.text; };
    return part.kind == SizePart::Kind::Number || is_plain_number(part.text) ||
           std::ranges::any_of(problem.labels, is_label);
  });
}

double distance(const Problem& a, const Problem& b) {
  if (!same_shape(a, b)) return std::numeric_limits<double>::infinity();
  double sum = 0;
  for (std::size_t i = 0; i < a.dimensions.size(); ++i) {
    const double apart =
        std::log2(static_cast<double>(a.dimensions[i].second) / static_cast<double>(b.dimensions[i].second));
    sum += apart * apart;
  }
  return std::sqrt(sum);
}

}  // namespace warptune
