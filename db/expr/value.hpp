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

/// What a parameter, a dimension or a label holds. Floats are finite.
using Value = std::variant<std::int64_t, double, bool, std::string>;

/// As a user writes it: 32, 0.5, true, tiled. A float always has a point or an exponent.
std::string to_text(const Value& value);
std::string to_json(const Value& value);

/// Reads an integer, a float, true or false (in either case) or else a string. "010" is ten.
Value parse_value(std::string_view text);

/// The number that a value stands for; nothing for a string.
std::optional<double> as_number(const Value& value);

/// Equality as a user means it: 1, 1.0 and true are the same.
bool same_value(const Value& a, const Value& b);

/// Values by name, kept sorted by name, so equal sets have equal text.
class Bindings {
 public:
  using Entry = std::pair<std::string, Value>;

  Bindings() = default;
  Bindings(std::initializer_list<Entry> entries);

  void set(std::string_view name, Value value);
  const Value* find(std::string_view name) const;

  /// Whether every one of `pins` is here with the same value.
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

/// One value for each of a kernel's parameters.
using Config = Bindings;

/// "PAD=1 TILE=32"
std::string to_text(const Bindings& bindings);

/// {"PAD":1,"TILE":32}: canonical, so it serves as a key.
std::string to_json(const Bindings& bindings);

/// Reads "a=1,b=x". Throws InputError on a missing name or value, or on a name given twice.
Bindings parse_bindings(std::string_view text);

}  // namespace warptune
