#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace warptune {

/// An array that a real launch was given.
struct SeenArray {
  std::int64_t bytes = 0;      ///< How far it can reach.
  bool may_be_pooled = false;  ///< Whether its allocation may hold other arrays too, so that it ends earlier.
  std::string before;          ///< The file with its contents.
  std::string after;  ///< The file with its contents after the launch, or "" if they stayed the same.
};

/// A real launch of a kernel, which replaces the guesses of a starter spec.
struct SeenLaunch {
  std::vector<std::string> template_arguments;
  std::array<std::int64_t, 3> grid{}, block{};
  std::int64_t shared_bytes = 0;
  bool is_cooperative = false;
  std::vector<std::string> arguments;         ///< The bytes of each.
  std::map<std::uint64_t, SeenArray> arrays;  ///< By address.
  std::map<std::string, SeenArray> symbols;   ///< The __constant__ variables, by name.

  double threads() const {
    double product = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) product *= static_cast<double>(grid[axis] * block[axis]);
    return product;
  }

  std::vector<std::string> files() const {
    std::vector<std::string> all;
    for (const auto& [address, array] : arrays) all.insert(all.end(), {array.before, array.after});
    for (const auto& [name, array] : symbols) all.push_back(array.before);
    std::erase(all, "");
    return all;
  }
};

}  // namespace warptune
