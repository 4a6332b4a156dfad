#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "db/base/error.hpp"
#include "db/expr/value.hpp"

// Plain values as bytes, between programs of one build. Numbers, strings, Bindings, the standard containers
// and any struct with a `wire_fields` can be encoded.

namespace warptune {

/// Specialise it with a struct's number of members. A wrong number does not compile.
template <class Struct>
inline constexpr int wire_fields = -1;

namespace wire {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... Ts, template <class...> class Template>
inline constexpr bool is_a<Template<Ts...>, Template> = true;

template <class T>
auto members(T& value) {
  constexpr int count = wire_fields<std::remove_const_t<T>>;
  static_assert(count >= 0 && count <= 10, "this type needs a wire_fields");
#define WARPTUNE_MEMBERS(n, ...)  \
  if constexpr (count == (n)) {   \
    auto& [__VA_ARGS__] = value;  \
    return std::tie(__VA_ARGS__); \
  }
  if constexpr (count == 0) return std::tuple<>();
  WARPTUNE_MEMBERS(1, a)
  WARPTUNE_MEMBERS(2, a, b)
  WARPTUNE_MEMBERS(3, a, b, c)
  WARPTUNE_MEMBERS(4, a, b, c, d)
  WARPTUNE_MEMBERS(5, a, b, c, d, e)
  WARPTUNE_MEMBERS(6, a, b, c, d, e, f)
  WARPTUNE_MEMBERS(7, a, b, c, d, e, f, g)
  WARPTUNE_MEMBERS(8, a, b, c, d, e, f, g, h)
  WARPTUNE_MEMBERS(9, a, b, c, d, e, f, g, h, i)
  WARPTUNE_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
#undef WARPTUNE_MEMBERS
}

template <class T>
void write(std::string& out, const T& value) {
  const auto write_all = [&](const auto&... parts) { (write(out, parts), ...); };
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    write(out, value.size());
    out += value;
  } else if constexpr (is_a<T, std::optional>) {
    write(out, value.has_value());
    if (value) write(out, *value);
  } else if constexpr (is_a<T, std::variant>) {
    write(out, value.index());
    std::visit(write_all, value);
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply(write_all, value);
  } else if constexpr (requires { value.begin(); }) {
    write(out, value.size());
    for (const auto& item : value) write(out, item);
  } else {
    std::apply(write_all, members(value));
  }
}

inline std::string_view take(std::string_view& in, std::size_t bytes) {
  if (bytes > in.size()) throw Error("a message between warptune's programs was cut short");
  const std::string_view taken = in.substr(0, bytes);
  in.remove_prefix(bytes);
  return taken;
}

template <class T>
T read(std::string_view& in);

template <class Variant, std::size_t Index = 0>
Variant read_alternative(std::string_view& in, std::size_t index) {
  if constexpr (Index == std::variant_size_v<Variant>) {
    throw Error("a message between warptune's programs is of an unknown kind");
  } else {
    if (index != Index) return read_alternative<Variant, Index + 1>(in, index);
    return Variant(std::in_place_index<Index>, read<std::variant_alternative_t<Index, Variant>>(in));
  }
}

template <class T>
T read(std::string_view& in) {
  T value{};
  const auto read_all = [&](auto&... parts) { ((parts = read<std::decay_t<decltype(parts)>>(in)), ...); };
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    take(in, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = take(in, read<std::size_t>(in));
  } else if constexpr (is_a<T, std::optional>) {
    if (read<bool>(in)) value = read<typename T::value_type>(in);
  } else if constexpr (is_a<T, std::variant>) {
    value = read_alternative<T>(in, read<std::size_t>(in));
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply(read_all, value);
  } else if constexpr (is_a<T, std::vector>) {
    for (auto left = read<std::size_t>(in); left > 0; --left)
      value.push_back(read<typename T::value_type>(in));
  } else if constexpr (is_a<T, std::map>) {
    using Entry = std::pair<typename T::key_type, typename T::mapped_type>;
    for (Entry& entry : read<std::vector<Entry>>(in)) value.insert(std::move(entry));
  } else if constexpr (std::is_same_v<T, Bindings>) {
    for (auto& [name, held] : read<std::vector<Bindings::Entry>>(in)) value.set(name, std::move(held));
  } else {
    std::apply(read_all, members(value));
  }
  return value;
}

}  // namespace wire

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  wire::write(bytes, value);
  return bytes;
}

/// Throws Error if the bytes run out.
template <class T>
T decode(std::string_view bytes) {
  return wire::read<T>(bytes);
}

}  // namespace warptune
