#include "db/spec/load/array_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "db/base/error.hpp"
#include "db/spec/format/source_files.hpp"

namespace warptune {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t longest_npy_header = 1 << 16;

/// Reads `count` bytes, or fewer if the stream ends first.
std::string next_bytes(std::istream& stream, std::size_t count) {
  std::string bytes(count, '\0');
  stream.read(bytes.data(), std::ssize(bytes));
  bytes.resize(stream.gcount());
  stream.clear();
  return bytes;
}

/// Reads the header that follows the magic bytes, which is the text of a Python dictionary.
std::string npy_dictionary(std::istream& stream) {
  const std::string version = next_bytes(stream, 2);
  if (version.size() != 2 || version[0] < 1 || version[0] > 3)
    throw InputError("its .npy version is unknown");
  const std::string digits = next_bytes(stream, version[0] == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t i = 0; i < digits.size(); ++i)
    length |= std::size_t{static_cast<unsigned char>(digits[i])} << (8 * i);
  std::string dictionary = next_bytes(stream, std::min(length, longest_npy_header));
  if (dictionary.size() != length) throw InputError("its .npy header is damaged");
  return dictionary;
}

/// Returns the text of the value under `key`. That value must be a tuple or contain no comma.
std::string_view npy_entry(std::string_view dictionary, std::string_view key) {
  const std::size_t start = dictionary.find_first_not_of(": ", dictionary.find(':', dictionary.find(key)));
  if (start == std::string_view::npos) throw InputError(fmt::format("its .npy header lacks '{}'", key));
  const std::string_view rest = dictionary.substr(start);
  if (rest[0] == '[') throw InputError("it holds records, not numbers");
  return rest.substr(0, rest[0] == '(' ? rest.find(')') + 1 : rest.find_first_of(",}"));
}

/// Returns whether NumPy's type code, such as "f4", stands for `type`.
bool is_npy_type(std::string_view code, ElementType type) {
  if (type == ElementType::BF16) return code == "V2" || code == "u2";  // NumPy has no such type.
  if (is_float(type) && size_of(type) == 1) return code == "V1" || code == "u1" || code == "f1";
  if (is_float(type) && code == fmt::format("c{}", 2 * size_of(type))) return true;
  return code == fmt::format("{}{}", name_of(type)[0], size_of(type)) ||
         (code == "b1" && type == ElementType::U8);
}

/// Checks the header's type and count, and returns whether the elements are big-endian.
bool check_npy_header(std::string_view dictionary, ElementType type, std::int64_t count) {
  const std::string description = to_text(Expression{npy_entry(dictionary, "descr")}.evaluate({}));
  if (description.empty() || !is_npy_type(description.substr(1), type)) {
    throw InputError(
        fmt::format("it holds NumPy's type '{}', but the spec says {}", description, name_of(type)));
  }
  const std::string_view shape = npy_entry(dictionary, "shape");
  std::int64_t elements = description[1] == 'c' ? 2 : 1;
  int long_axes = 0;
  for (const Value& axis : Expression{shape}.list({})) {
    const auto* size = std::get_if<std::int64_t>(&axis);
    if (size == nullptr || *size < 0 || __builtin_mul_overflow(elements, *size, &elements))
      throw InputError("its shape is damaged");
    long_axes += *size > 1 ? 1 : 0;
  }
  if (elements != count)
    throw InputError(
        fmt::format("it holds {} elements, shaped {}, but the spec says {}", elements, shape, count));
  if (long_axes > 1 && Expression{npy_entry(dictionary, "fortran_order")}.holds({})) {
    throw InputError(
        "it is in Fortran order; save numpy.ascontiguousarray(a), or a.T if the kernel takes columns");
  }
  return description[0] == '>';
}

std::string array_bytes(std::istream& stream, bool must_be_npy, ElementType type, std::int64_t count) {
  bool big_endian = false;
  if (next_bytes(stream, npy_magic.size()) == npy_magic) {
    big_endian = check_npy_header(npy_dictionary(stream), type, count);
  } else if (must_be_npy) {
    throw InputError("it is not a .npy file");
  } else {
    stream.seekg(0);
  }
  const std::streamoff start = stream.tellg();
  const std::streamoff length = stream.seekg(0, std::ios::end).tellg() - start;
  const auto size = static_cast<std::streamoff>(size_of(type));
  if (length % size != 0 || length / size != count) {
    throw InputError(fmt::format("it holds {} bytes of data, but the spec says {} elements of {} bytes",
                                 length, count, size));
  }
  std::string bytes = next_bytes(stream.seekg(start), length);
  if (std::ssize(bytes) != length) throw InputError("it could not be read to its end");
  for (auto element = bytes.begin(); big_endian && element != bytes.end(); element += size)
    std::reverse(element, element + size);
  return bytes;
}

std::string formula_bytes(std::string_view formula, ElementType type, std::int64_t count) {
  const std::string index_name = "i";
  const BoundExpression element = Expression{formula}.bind({&index_name, 1});
  std::string bytes;
  bytes.reserve(count * size_of(type));
  for (std::int64_t i = 0; i < count; ++i) {
    const Value index = i;
    bytes += encode_element(type, element.evaluate({&index, 1}));
  }
  return bytes;
}

}  // namespace

std::string read_array(std::istream& stream, const std::string& name, ElementType type, std::int64_t count) {
  try {
    return array_bytes(stream, name.ends_with(".npy"), type, count);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

std::string read_array_file(const std::filesystem::path& file, ElementType type, std::int64_t count) {
  if (file.native().starts_with(formula_prefix))
    return formula_bytes(file.native().substr(formula_prefix.size()), type, count);
  std::ifstream stream{file, std::ios::binary};
  if (!stream)
    throw InputError(
        fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)));
  if (std::error_code error; std::filesystem::is_directory(file, error))
    throw InputError(fmt::format("{} is a folder", file.string()));
  return read_array(stream, file.string(), type, count);
}

}  // namespace warptune
