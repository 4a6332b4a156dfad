#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <unordered_set>
#include <vector>

#include "db/expr/value.hpp"

namespace warptune {

/// A configuration in compact form. For each axis, which is one parameter, it holds the position of the
/// chosen value in Axis::values.
using Point = std::vector<std::uint32_t>;

struct Axis {
  std::string name;
  std::vector<Value> values;
};

struct PointHash {
  std::size_t operator()(const Point& point) const {
    std::uint64_t hash = 0;
    for (const std::uint32_t position : point)
      hash = (hash ^ position ^ (hash >> 29)) * 0x9e3779b97f4a7c15 + 1;
    return hash;
  }
};

using PointSet = std::unordered_set<Point, PointHash>;

/// Returns a random number in [0, count). Unlike the standard distributions, it gives the same sequence with
/// every standard library.
inline std::size_t random_below(std::size_t count, std::mt19937_64& random) { return random() % count; }

}  // namespace warptune
