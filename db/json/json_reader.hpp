#pragma once

#include <fmt/core.h>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "db/base/error.hpp"

// This folder holds warptune's one JSON reader and its one JSON writer.
//
// - JsonReader pulls one token at a time. Imports and stored configurations use it directly.
// - parse_json (json_tree.hpp) uses JsonReader to build a tree with line numbers, for specs.
// - JsonText (json_text.hpp) writes specs, configuration keys, exports and the data of reports.
//
// They exist beside nlohmann/json because that library does not read what Python writes (NaN, Infinity, and a
// cache that was never closed), does not keep the place of a value, and does not promise the exact bytes that
// fingerprints hash. Nothing here has shared state, and each object belongs to one thread at a time.

namespace warptune {

enum class JsonKind { Null, Boolean, Number, String, Array, Object };

/// A finite number, a boolean or a string.
using JsonScalar = std::variant<std::int64_t, double, bool, std::string>;

/// The place that an error message points at.
struct JsonPlace {
  std::size_t line = 1, column = 1;  ///< The start of the token. Columns count bytes.
  std::size_t offset = 0;            ///< The bytes before the token, or before the fault within a string.
};

/// What a JsonReader reads: `text`, followed by whatever `next_piece` returns.
struct JsonSource {
  std::string_view text;
  /// Returns more text, valid until the next call, or an empty piece at the end. It may be null.
  std::function<std::string_view()> next_piece;
  /// Returns the start of an error message, such as "cache.json: line 3, column 7".
  std::function<std::string(const JsonPlace&)> describe;
};

/// Returns the source for a file that `next_piece` reads. Its messages give the name, the line and the
/// column.
JsonSource file_source(const std::string& name, std::function<std::string_view()> next_piece);

/// Reads JSON one token at a time, so a file need not fit in memory. It also accepts comments, trailing
/// commas, NaN, Infinity and numbers in quotes. On unexpected input, each method throws InputError, whose
/// message starts with the place.
///
///   for (json.enter_object(); json.next_key();) json.key() == "n" ? use(json.number()) : json.skip();
class JsonReader {
 public:
  enum class Keys { Unique, Unchecked };
  /// Pairs each key that a caller knows with the function that reads its value.
  using KeyReaders = std::initializer_list<std::pair<std::string_view, std::function<void()>>>;

  static constexpr std::size_t max_depth = 64;
  static constexpr std::size_t max_unique_keys = 1024;
  static constexpr std::size_t max_string_bytes = std::size_t{64} << 20;
  static constexpr std::size_t max_elements = 10'000'000;

  explicit JsonReader(JsonSource source);

  /// Returns the kind of the next value without reading it.
  JsonKind peek();

  void enter_object(Keys keys = Keys::Unique) { enter(JsonKind::Object, keys); }
  /// Reads the next key, after which the caller must read or skip one value. Returns false at the object's
  /// end.
  bool next_key();
  /// Returns the key that next_key read last.
  std::string_view key() const { return key_; }

  /// Calls the reader of the current key. If there is none, it reads nothing and returns false.
  bool read_member(KeyReaders readers) const;
  /// Reads a whole object, and skips the keys that have no reader.
  void read_object(KeyReaders readers);

  void enter_array() { enter(JsonKind::Array, Keys::Unchecked); }
  /// Returns whether another element follows, which the caller must then read or skip.
  bool next_element() { return advance(']'); }
  /// Reads a whole array, and returns what `read(*this)` gives for each element.
  template <class Read>
  auto list(Read read) {
    std::vector<std::invoke_result_t<Read, JsonReader&>> items;
    for (enter_array(); next_element();) items.push_back(std::invoke(read, *this));
    return items;
  }

  std::string text();
  bool boolean();
  /// Reads a number. Returns NaN for null.
  double number();
  JsonScalar value();
  /// Reads a number. Returns nothing if it is not finite, or is an integer of more than 64 bits.
  std::optional<JsonScalar> finite_value();
  /// Reads true, false, null or a number in digits, and returns its spelling, valid until the next read.
  std::string_view literal();
  /// Reads the next value if it is null, and returns whether it was.
  bool skip_null();
  void skip();

  template <class Integer>
  Integer integer() {
    const std::string digits = integer_text();

    Integer result{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), result);
    if (error != std::errc{} || end != digits.data() + digits.size()) refuse_token("a whole number in range");
    return result;
  }

  /// Lets the input end between the members of the objects that are open now, as if they were closed there.
  void allow_open_end() { open_end_depth_ = open_.size(); }
  /// Returns whether the input did end in that way.
  bool ended_open() const { return ended_open_; }

  /// Returns whether another outermost value follows, in a file that has one on each line. It skips the lines
  /// before that value that start with '#'.
  bool next_document();
  /// Throws unless only white space and comments follow the outermost value.
  void finish();

  /// Returns the place of the latest key or value.
  const JsonPlace& place() const { return place_; }
  /// Throws InputError with that place and `reason`.
  [[noreturn]] void refuse(std::string_view reason) const { refuse_at(place_.offset, reason); }
  template <class First, class... Rest>
  [[noreturn]] void refuse(fmt::format_string<const First&, const Rest&...> reason, const First& first,
                           const Rest&... rest) const {
    refuse(fmt::format(reason, first, rest...));
  }
  /// Calls `parse`, and adds that place to any InputError that it throws.
  auto located(const auto& parse) const {
    return with_context([this] { return source_.describe(place_); }, parse);
  }

 private:
  struct Container {
    std::size_t count = 0;
    std::size_t first_key = 0;  ///< The position of its first key in key_hashes_.
    Keys keys = Keys::Unchecked;
  };
  static constexpr int end_of_file = -1;

  std::size_t offset() const { return bytes_seen_ - rest_.size(); }
  bool refill();
  int look();
  int take();
  int look_past_space();
  void skip_comment();
  void expect(JsonKind kind);
  void enter(JsonKind kind, Keys keys);
  bool advance(char closer);
  void check_key_is_new();
  void read_string(std::string& into);
  char32_t read_escape(std::size_t start);
  char32_t read_code_unit(std::size_t start);
  void read_word();
  std::string_view number_text();
  /// Reads a number, and returns it as plain digits if it is whole, even if it is spelled 16.0 or 1.6e1.
  std::string integer_text();

  [[noreturn]] void refuse_at(std::size_t offset, std::string_view reason) const;
  [[noreturn]] void refuse_token(std::string_view expected) const;
  [[noreturn]] void refuse_next(std::string_view expected);

  JsonSource source_;
  std::string_view rest_;   ///< The unread part of the current piece.
  std::size_t bytes_seen_;  ///< The offset of the end of the current piece.
  std::size_t line_ = 1, line_start_ = 0;
  JsonPlace place_;
  std::string key_, token_;
  std::vector<Container> open_;
  std::vector<std::size_t> key_hashes_;
  std::size_t open_end_depth_ = 0;
  bool ended_open_ = false;
};

/// Returns the number that all of `text` spells, which may be NaN or Infinity.
std::optional<double> parse_number(std::string_view text);

}  // namespace warptune
