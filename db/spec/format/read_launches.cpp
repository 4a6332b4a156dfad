#include "db/spec/format/read_launches.hpp"

#include <algorithm>

#include "db/base/transformed.hpp"
#include "db/spec/format/read_arguments.hpp"
#include "db/spec/format/spec_keys.hpp"

namespace warptune {
namespace {

/// Refuses the keys that this kind of launch does not have, apart from those that all kinds have.
void allow_for_kind(const Field& launch, std::string_view kind,
                    std::initializer_list<std::string_view> keys) {
  constexpr auto shared = spec_keys::words("description", "when", "repeat", "guessed");
  for (const Field& member : launch.members()) {
    const std::string& key = member.key();
    if (key != kind && !member.is(JsonKind::Null) &&
        std::ranges::count(shared, key) + std::ranges::count(keys, key) == 0)
      member.fail("a launch of a {} takes no '{}'", kind, key);
  }
}

}  // namespace

std::array<Expression, 3> LaunchReader::extent(const Field& field) const {
  std::array<Expression, 3> sizes;
  const std::vector<Field> items = field.items(sizes.size());
  if (items.empty()) field.fail("expected one to three sizes");
  for (std::size_t axis = 0; axis < items.size(); ++axis) sizes[axis] = names_.read_integer(items[axis], 1);
  return sizes;
}

std::vector<std::string> LaunchReader::passed(const std::optional<Field>& given) const {
  const auto checked = [&](const Field& name) { return argument_named(name, arguments_).name; };
  if (given) return transformed(given->items(max_arguments), checked);
  std::vector<std::string> names;
  for (const Argument& argument : arguments_) {
    const auto holds_it = [&](const Argument& other) {
      return std::ranges::count(other.members, argument.name) != 0 ||
             (other.role == Role::Texture && other.texture.of == argument.name);
    };
    if (argument.symbol.empty() && std::ranges::none_of(arguments_, holds_it)) names.push_back(argument.name);
  }
  return names;
}

std::pair<std::string, std::string> LaunchReader::swapped_pair(const Field& field) const {
  const std::vector<Field> names = field.items();
  if (names.size() != 2 || names[0].text() == names[1].text()) field.fail("expected the names of two arrays");
  for (const Field& name : names) {
    if (array_named(name, arguments_).from_caller) name.fail("an array that is swapped needs a 'count'");
  }
  return {names[0].text(), names[1].text()};
}

Launch LaunchReader::function(const Field& name) const {
  if (name.text().empty()) name.fail("a launch needs a function's name");
  return {
      .kernel = names_.read_template(name), .arguments = passed(std::nullopt), .kind = LaunchKind::Function};
}

Launch LaunchReader::memset(const Field& field) const {
  allow_for_kind(field, "memset", {"value"});
  if (array_named(field.at("memset"), arguments_).from_caller)
    field.at("memset").fail("an array that is set needs a 'count'");
  Launch launch{.kernel = TextTemplate{"memset"},
                .arguments = {array_named(field.at("memset"), arguments_).name},
                .kind = LaunchKind::Memset};
  if (const auto given = field.find("value")) {
    launch.byte = names_.read_integer(*given, 0);
    if (launch.byte.names().empty() && launch.byte.integer({}) > 255)
      given->fail("a memset writes a byte, from 0 to 255");
  }
  return launch;
}

Launch LaunchReader::kernel(const Field& field) const {
  if (const auto given = field.find("value")) given->fail("only a memset has a 'value'");
  Launch launch{.kernel = names_.read_template(field.at("kernel"))};
  if (launch.kernel.text().empty()) field.at("kernel").fail("a launch needs a kernel's name");
  const Field grid = field.at("grid");
  if (grid.is(JsonKind::String) && grid.text() == "occupancy" && !names_.has("occupancy")) {
    launch.grid[0] = Expression{"2147483647"};
    launch.fit_grid = Expression{"True"};
  } else {
    launch.grid = extent(grid);
  }
  launch.block = extent(field.at("block"));
  launch.arguments = passed(field.find("arguments"));
  if (const auto given = field.find("shared_bytes")) launch.shared_bytes = names_.read_integer(*given, 0);
  if (const auto given = field.find("cluster")) launch.cluster = extent(*given);
  if (const auto given = field.find("cooperative")) launch.cooperative = names_.read(*given);
  if (const auto given = field.find("dependent")) launch.dependent = names_.read(*given);
  if (const auto given = field.find("fit_grid")) launch.fit_grid = names_.read(*given);
  if (const auto given = field.find("carveout")) launch.carveout = names_.read_integer(*given, -1);
  return launch;
}

Launch LaunchReader::launch(const Field& field) const {
  field.allow_only(spec_keys::launch);
  Launch launch;
  if (const auto name = field.find("function")) {
    allow_for_kind(field, "function", {"arguments", "swap", "returns_time"});
    launch = function(*name);
    if (const auto given = field.find("returns_time")) launch.returns_time = names_.read(*given);
    launch.arguments = passed(field.find("arguments"));
  } else {
    launch = field.find("memset") ? memset(field) : kernel(field);
  }
  if (const auto given = field.find("when")) launch.when = names_.read(*given);
  if (const auto given = field.find("repeat")) launch.repeat = names_.read_integer(*given, 0);
  if (const auto given = field.find("swap")) launch.swap = swapped_pair(*given);
  return launch;
}

std::vector<Launch> LaunchReader::list(const Field& owner, std::string_view key) const {
  return transformed(owner.items_of(key), [&](const Field& field) { return launch(field); });
}

std::vector<Launch> LaunchReader::required(const Field& owner) const {
  if (const auto name = owner.find("function")) {
    if (owner.find("launches")) name->fail("give either 'function' or 'launches'");
    Launch call = function(*name);
    call.arguments = passed(owner.find("arguments"));
    return {std::move(call)};
  }
  const Field field = owner.at("launches");
  std::vector<Launch> launches = list(owner, "launches");
  if (launches.empty()) field.fail("expected at least one launch");
  return launches;
}

}  // namespace warptune
