#pragma once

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

inline constexpr std::size_t max_field_items = 10'000;  ///< In a list, other than a parameter's values.

/// A value in a JSON file, with its place. Each reader throws InputError, starting with that place, if the
/// value is not what it reads. Numbers and booleans may be in quotes. The tree and the file's name must
/// outlive it.
class Field {
 public:
  Field(const JsonNode& root, std::string_view file) : node_(&root), file_(file) {}

  /// "spec.json:12:5: launches[0].grid"
  std::string place() const;
  [[noreturn]] void fail(std::string_view why) const;

  /// Runs `work`, and puts this place before the message of an InputError that it throws.
  template <class Work>
  auto located(Work work) const {
    try {
      return work();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  bool is(JsonKind kind) const { return node_->kind == kind; }
  const std::string& key() const { return node_->key; }

  std::optional<Field> find(std::string_view key) const;  ///< Null counts as absent.
  Field at(std::string_view key) const;
  std::vector<Field> members() const;
  void allow_only(std::span<const std::string_view> keys) const;

  /// For formats that others extend: refuses only a key that looks like one of `keys` that is absent.
  void refuse_misspelled(std::span<const std::string_view> keys) const;

  /// A list's items. Any other value counts as a list of one.
  std::vector<Field> items(std::size_t at_most = max_field_items) const;
  std::vector<Field> items_of(std::string_view key) const;    ///< Empty if the key is absent.
  std::vector<Field> members_of(std::string_view key) const;  ///< Empty if the key is absent.

  const std::string& text() const;
  std::string text_or(std::string_view key, std::string_view fallback = {}) const;
  Value value() const;
  bool flag() const;
  std::int64_t integer(std::int64_t at_least) const;
  double positive_number() const;

  /// The position of its text among `words`.
  std::size_t choice(std::span<const std::string_view> words) const;

  /// A string, a number or a boolean, as it was written.
  const std::string& spelling() const;
  Expression expression(const Constants& constants = {}) const;

 private:
  Field child(const JsonNode& node, std::string path) const;
  void expect_object() const;
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

  const JsonNode* node_;
  std::string_view file_;
  std::string path_;
};

}  // namespace warptune
