#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/base/error.hpp"
#include "db/expr/expression.hpp"
#include "db/json/json_tree.hpp"

namespace warptune {

inline constexpr std::size_t max_field_items = 10'000;  ///< A parameter's values have their own limit.

/// Thrown for a key, or a value such as a role, that this release does not know.
class UnknownWordError : public InputError {
 public:
  using InputError::InputError;
};

/// A value in a JSON file, with its place in that file. A method throws InputError, starting with that place,
/// if the value has the wrong type. Numbers and booleans may be in quotes. The tree and the file's name must
/// outlive the Field.
class Field {
 public:
  Field(const JsonNode& node, std::string_view file, std::string path = {})
      : node_(&node), file_(file), path_(std::move(path)) {}

  /// Returns a text such as "spec.json:12:5: launches[0].grid".
  std::string place() const;
  [[noreturn]] void fail(std::string_view why) const;
  template <class First, class... Rest>
  [[noreturn]] void fail(fmt::format_string<const First&, const Rest&...> why, const First& first,
                         const Rest&... rest) const {
    fail(fmt::format(why, first, rest...));
  }
  /// Throws UnknownWordError with a message such as "unknown key 'x'", followed by `advice`.
  [[noreturn]] void fail_unknown(std::string_view what, std::string_view word, std::string_view advice) const;

  /// Runs `work`, and puts this place before the message of an InputError that it throws.
  auto located(const auto& work) const {
    return with_context([this] { return place(); }, work);
  }

  bool is(JsonKind kind) const { return node_->kind == kind; }
  const std::string& key() const { return node_->key; }

  std::optional<Field> find(std::string_view key) const;  ///< Null counts as absent.
  Field at(std::string_view key) const;
  std::vector<Field> members() const;
  void allow_only(std::span<const std::string_view> keys) const;

  /// Refuses an unknown key only if it resembles one of `keys` that is absent. This suits formats that other
  /// tools extend.
  void refuse_misspelled(std::span<const std::string_view> keys) const;

  /// Returns a list's items. Any other value counts as a list of one.
  std::vector<Field> items(std::size_t at_most = max_field_items) const;
  std::vector<Field> items_of(std::string_view key) const;    ///< Empty if the key is absent.
  std::vector<Field> members_of(std::string_view key) const;  ///< Empty if the key is absent.

  const std::string& text() const;
  std::string text_or(std::string_view key, std::string_view fallback = {}) const;
  Value value() const;
  bool flag() const;
  std::int64_t integer(std::int64_t at_least) const;
  double positive_number() const;

  /// Returns the position of its text among `words`.
  std::size_t choice(std::span<const std::string_view> words) const;

  /// Returns a string, a number or a boolean as it was written.
  const std::string& spelling() const;
  Expression expression(const Constants& constants = {}) const;

 private:
  Field member(const JsonNode& node) const;
  void expect_object() const;
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

  const JsonNode* node_;
  std::string_view file_;
  std::string path_;
};

}  // namespace warptune
