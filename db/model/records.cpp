#include "db/model/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "db/base/error.hpp"
#include "db/base/words.hpp"

namespace warptune {

namespace {

template <class Enum>
constexpr std::nullptr_t enum_names = nullptr;
template <>
constexpr std::array enum_names<Status>{"ok",           "compile_failed", "cannot_launch",
                                        "wrong_output", "crashed",        "timed_out"};
template <>
constexpr std::array enum_names<Origin>{"measured", "imported", "replayed", "emulated"};
template <>
constexpr std::array enum_names<CacheMode>{"cold", "warm"};
template <>
constexpr std::array enum_names<Objective>{"time", "energy"};

template <class Enum>
std::string_view enum_name(Enum value) {
  return enum_names<Enum>.at(static_cast<std::size_t>(value));
}

constexpr std::array<std::pair<std::string_view, bool Caveats::*>, 9> caveat_names{{
    {"unverified", &Caveats::unverified},
    {"throttled", &Caveats::throttled},
    {"contended", &Caveats::contended},
    {"unstable", &Caveats::unstable},
    {"too_short", &Caveats::too_short},
    {"zeros_would_pass", &Caveats::zeros_would_pass},
    {"no_op_would_pass", &Caveats::no_op_would_pass},
    {"launch_blocking", &Caveats::launch_blocking},
    {"self_timed", &Caveats::self_timed},
}};

}  // namespace

std::string_view name_of(Status status) { return enum_name(status); }
std::string_view name_of(Origin origin) { return enum_name(origin); }
std::string_view name_of(CacheMode mode) { return enum_name(mode); }
std::string_view name_of(Objective objective) { return enum_name(objective); }

template <class Enum>
Enum parse_name(std::string_view name) {
  const auto& names = enum_names<Enum>;
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  const std::vector<std::string> known(names.begin(), names.end());
  throw InputError(fmt::format("'{}' is not one of {}", name, joined(known)));
}

template Status parse_name(std::string_view);
template Origin parse_name(std::string_view);
template CacheMode parse_name(std::string_view);
template Objective parse_name(std::string_view);

std::vector<std::string> names_of(const Caveats& caveats) {
  std::vector<std::string> names;
  for (const auto& [name, flag] : caveat_names) {
    if (caveats.*flag) names.emplace_back(name);
  }
  return names;
}

Caveats parse_caveats(const std::vector<std::string>& names) {
  Caveats caveats;
  for (const auto& [name, flag] : caveat_names) {
    caveats.*flag = std::find(names.begin(), names.end(), name) != names.end();
  }
  return caveats;
}

Caveats operator|(const Caveats& a, const Caveats& b) {
  Caveats either;
  for (const auto& [name, flag] : caveat_names) either.*flag = a.*flag || b.*flag;
  return either;
}

}  // namespace warptune
