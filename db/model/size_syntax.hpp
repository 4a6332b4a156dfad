#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// These functions split the text of a size and read its numbers. problem.cpp gives the parts their meaning.

namespace warptune {

/// One value in the text of a size. "4 × 5, f32, layout=row" has two numbers, a word and a named value.
struct SizePart {
  enum class Kind { Number, Word, Named };
  Kind kind = Kind::Named;
  std::string name;
  std::string text;
  std::size_t position = 0;  ///< Among the numbers, or among the words.
};

/// Splits a size into its values. Throws InputError.
std::vector<SizePart> size_parts(std::string_view size);

/// Reads a part as a dimension, such as "8192", "8_192" or "1e6". Throws InputError.
std::int64_t dimension_value(std::string_view size, const SizePart& part);

/// Reads a part as the first and the last value of a dimension, such as "1..8192". A number is both.
std::pair<std::int64_t, std::int64_t> dimension_range(std::string_view size, const SizePart& part);

/// Returns whether the text is an integer or a decimal number.
bool is_plain_number(std::string_view text);

/// Returns whether a person may have meant the text as a number, such as "8k" or "2^20", and not as a word,
/// such as "2d".
bool looks_like_a_number(std::string_view text);

/// These throw InputError. refuse_word is for a word that belongs to no label.
[[noreturn]] void refuse_size(std::string_view size, std::string_view why);
[[noreturn]] void refuse_word(std::string_view size, const SizePart& word, std::string_view advice);

}  // namespace warptune
