#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/base/error.hpp"
#include "db/expr/value.hpp"
#include "db/text/text_reader.hpp"

namespace warptune {

/// Walks through a JSON file without holding it. Unlike nlohmann/json, it reads what Python writes (NaN and
/// Infinity), reads files that were never closed, and knows its place when a value is wrong. Comments,
/// trailing commas and numbers in quotes pass. Everything throws InputError with file, line and column.
///
///   for (json.enter_object(); json.next_key();) json.key() == "n" ? read(json.number()) : json.skip();
class JsonReader {
 public:
  enum class Kind { Null, Boolean, Number, String, Array, Object };
  enum class Keys { Unique, Unchecked };

  static constexpr std::size_t max_depth = 64;
  static constexpr std::size_t max_unique_keys = 1024;
  static constexpr std::size_t max_string_bytes = std::size_t{64} << 20;
  static constexpr std::size_t max_elements = 10'000'000;

  JsonReader(const std::filesystem::path& file, std::size_t max_bytes);

  /// Of the next value.
  Kind peek();

  void enter_object(Keys keys = Keys::Unique);
  /// False once the object has ended. Otherwise the caller must read or skip one value.
  bool next_key();
  /// Valid until the next call of next_key.
  std::string_view key() const { return key_; }

  void enter_array();
  bool next_element();

  std::string text();
  bool boolean();
  double number();                      ///< NaN for null.
  Value value();                        ///< A string, a boolean or a finite number.
  std::optional<Value> finite_value();  ///< Of a number; nothing for one that no Value can hold.
  void skip();

  template <class Integer>
  Integer integer() {
    std::string_view digits = number_text();
    if (digits.ends_with(".0")) digits.remove_suffix(2);
    Integer result{};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), result);
    if (error != std::errc{} || end != digits.end()) refuse_token("a whole number in range");
    return result;
  }

  /// From now on the file may end between the members of the open objects, as if they were closed there.
  void allow_open_end() { open_end_depth_ = open_.size(); }
  bool ended_open() const { return ended_open_; }

  /// Refuses anything but space after the outermost value.
  void finish();

  /// Throws, giving the place of the last value or key.
  [[noreturn]] void refuse(std::string_view reason) const;

  /// Calls `parse`, and adds that place to its InputError.
  template <class Parse>
  auto located(Parse parse) const {
    try {
      return parse();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

 private:
  struct Container {
    std::size_t count = 0;
    std::size_t first_key = 0;  ///< In key_hashes_.
    Keys keys = Keys::Unchecked;
  };
  static constexpr int end_of_file = -1;

  bool refill();
  int look();
  int take();
  int look_past_space();
  void skip_comment();
  void expect(Kind kind);
  void enter(Kind kind, Keys keys);
  bool advance(char closer);
  void check_key_is_new();
  void read_string(std::string& into);
  void read_escape(std::string& into);
  char32_t read_code_unit();
  void read_word();
  std::string_view number_text();
  [[noreturn]] void refuse_token(std::string_view expected) const;
  [[noreturn]] void refuse_character(std::string_view expected);

  std::filesystem::path file_;
  TextReader source_;
  std::string_view rest_;       ///< Of the current piece.
  std::size_t bytes_seen_ = 0;  ///< Up to the end of the current piece.
  std::size_t line_ = 1, line_start_ = 0;
  std::size_t token_line_ = 1, token_column_ = 1;
  std::string key_, token_;
  std::vector<Container> open_;
  std::vector<std::size_t> key_hashes_;
  std::size_t open_end_depth_ = 0;
  bool ended_open_ = false;
};

/// The number that all of `text` spells, NaN and Infinity included.
std::optional<double> parse_number(std::string_view text);

}  // namespace warptune
