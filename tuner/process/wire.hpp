#pragma once

#include <boost/pfr/core.hpp>
#include <cstdint>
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

// Turns values into bytes and back, for messages between processes and for the compile cache. It handles
// numbers, enums, strings, Bindings, the standard containers, and any aggregate of those.
//
// Encoded bytes start with a version, which is a hash of warptune's release number and of the structure of
// the encoded type. So adding, removing or retyping a member anywhere in a message changes its version
// without anyone having to remember it. A change of meaning alone, such as a renumbered enum, is covered only
// by the release number.

namespace warptune {

/// The bytes were encoded by another release of warptune, or from another type.
class VersionMismatch : public Error {
 public:
  using Error::Error;
};

namespace wire {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... Ts, template <class...> class Template>
inline constexpr bool is_a<Template<Ts...>, Template> = true;

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };
template <class T>
concept Sequence = requires(T sequence) { sequence.begin(); };

/// Returns the tuple-like value itself, or references to the members of an aggregate.
template <class T>
decltype(auto) members(T& value) {
  if constexpr (TupleLike<T>) {
    return value;
  } else {
    return boost::pfr::structure_tie(value);
  }
}

template <class T>
constexpr std::uint64_t structure_hash();

template <class... Parts>
constexpr std::uint64_t combined_hash(std::uint64_t hash) {
  ((hash = (hash ^ hash >> 29 ^ structure_hash<std::remove_cvref_t<Parts>>()) * 0x9e3779b97f4a7c15), ...);
  return hash;
}

/// Returns a hash of everything about a type that decides how it is encoded.
template <class T>
constexpr std::uint64_t structure_hash() {
  if constexpr (Number<T>) {
    return sizeof(T) << 8 | std::is_floating_point_v<T> << 2 | std::is_signed_v<T> << 1 | std::is_enum_v<T>;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return 's';
  } else if constexpr (is_a<T, std::optional>) {
    return combined_hash<typename T::value_type>('o');
  } else if constexpr (is_a<T, std::variant>) {
    return
        []<class... Ts>(std::variant<Ts...>*) { return combined_hash<Ts...>('v'); }(static_cast<T*>(nullptr));
  } else if constexpr (Sequence<T> && !TupleLike<T>) {
    return combined_hash<decltype(*std::declval<T&>().begin())>('l');
  } else {
    using Tuple = std::remove_cvref_t<decltype(members(std::declval<T&>()))>;
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return combined_hash<std::tuple_element_t<I, Tuple>...>('t');
    }(std::make_index_sequence<std::tuple_size_v<Tuple>>());
  }
}

/// Combines the hash of a type's structure with the release number.
std::uint64_t version_of(std::uint64_t structure);

/// Removes bytes from the front of `in` and returns them. Throws Error if there are too few.
std::string_view take(std::string_view& in, std::size_t bytes);

/// Removes the version from the front of `in`. Throws VersionMismatch unless it is the expected one.
void take_version(std::string_view& in, std::uint64_t structure, std::string_view sender);

template <class T>
void write(std::string& out, const T& value) {
  const auto write_all = [&](const auto&... parts) { (write(out, parts), ...); };
  if constexpr (Number<T>) {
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
  } else if constexpr (Sequence<T> && !TupleLike<T>) {
    write(out, value.size());
    for (const auto& item : value) write(out, item);
  } else {
    std::apply(write_all, members(value));
  }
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
  if constexpr (Number<T>) {
    take(in, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = take(in, read<std::size_t>(in));
  } else if constexpr (is_a<T, std::optional>) {
    if (read<bool>(in)) value = read<typename T::value_type>(in);
  } else if constexpr (is_a<T, std::variant>) {
    value = read_alternative<T>(in, read<std::size_t>(in));
  } else if constexpr (is_a<T, std::vector>) {
    for (auto left = read<std::size_t>(in); left > 0; --left)
      value.push_back(read<typename T::value_type>(in));
  } else if constexpr (is_a<T, std::map>) {
    using Entry = std::pair<typename T::key_type, typename T::mapped_type>;
    for (Entry& entry : read<std::vector<Entry>>(in)) value.insert(std::move(entry));
  } else if constexpr (std::is_same_v<T, Bindings>) {
    for (auto& [name, held] : read<std::vector<Bindings::Entry>>(in)) value.set(name, std::move(held));
  } else {
    const auto read_all = [&](auto&... parts) { ((parts = read<std::decay_t<decltype(parts)>>(in)), ...); };
    std::apply(read_all, members(value));
  }
  return value;
}

}  // namespace wire

/// The result differs between releases, so it must not go into a hash that a database stores.
template <class T>
std::string encode(const T& value) {
  constexpr std::uint64_t structure = wire::structure_hash<T>();
  std::string bytes;
  wire::write(bytes, wire::version_of(structure));
  wire::write(bytes, value);
  return bytes;
}

/// Returns the same bytes as `encode(Variant(value))`, without copying the value into a variant first.
template <class Variant, class T>
std::string encode_as(const T& value) {
  constexpr std::uint64_t structure = wire::structure_hash<Variant>();
  std::string bytes;
  wire::write(bytes, wire::version_of(structure));
  wire::write(bytes, Variant(std::in_place_type<T>).index());
  wire::write(bytes, value);
  return bytes;
}

/// Reads what `encode<T>` wrote. Throws VersionMismatch, naming `sender`, if the version is another, and
/// Error if the bytes run out.
template <class T>
T decode(std::string_view bytes, std::string_view sender = "a helper program or an MPI rank") {
  constexpr std::uint64_t structure = wire::structure_hash<T>();
  wire::take_version(bytes, structure, sender);
  return wire::read<T>(bytes);
}

}  // namespace warptune
