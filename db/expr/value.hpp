#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace warptune {

/// The value of a parameter, a dimension or a label. A float is always finite.
using Value = std::variant<std::int64_t, double, bool, std::string>;

/// Formats a value as a user would write it: 32, 0.5, true or tiled. A float always has a point or an
/// exponent.
std::string to_text(const Value& value);
std::string to_json(const Value& value);

/// Parses an integer, a float, or true or false in upper or lower case. Any other text is a string. Leading
/// zeros do not mean octal, so "010" is ten.
Value parse_value(std::string_view text);

/// Returns the value as a number, or nothing if it is a string.
std::optional<double> as_number(const Value& value);

/// Compares two values regardless of their numeric types, so that 1, 1.0 and true are equal.
bool same_value(const Value& a, const Value& b);

/// Maps names to values. The entries are sorted by name, so that equal Bindings are formatted identically.
class Bindings {
 public:
  using Entry = std::pair<std::string, Value>;

  Bindings() = default;
  Bindings(std::initializer_list<Entry> entries);

  void set(std::string_view name, Value value);
  const Value* find(std::string_view name) const;

  /// Returns whether every name in `pins` has the same value here.
  bool includes(const Bindings& pins) const;

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }

  friend bool operator==(const Bindings&, const Bindings&) = default;
  friend bool operator<(const Bindings& a, const Bindings& b) { return a.entries_ < b.entries_; }

 private:
  std::vector<Entry> entries_;
};

/// A configuration, which has one value for each of a kernel's parameters.
using Config = Bindings;

/// Returns text such as "PAD=1 TILE=32".
std::string to_text(const Bindings& bindings);

/// Returns JSON such as {"PAD":1,"TILE":32}. Equal Bindings give the same text, so it can serve as a key.
std::string to_json(const Bindings& bindings);

/// Reads "a=1,b=x". Throws InputError on a missing name or value, or on a name given twice.
Bindings parse_bindings(std::string_view text);

}  // namespace warptune
