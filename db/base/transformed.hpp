#pragma once

#include <functional>
#include <vector>

namespace warptune {

/// Returns a vector of what `convert` gives for each item. `convert` may be a pointer to a member.
template <class Range, class Convert>
auto transformed(const Range& items, Convert convert) {
  std::vector<std::decay_t<decltype(std::invoke(convert, *std::begin(items)))>> converted;
  converted.reserve(std::size(items));
  for (const auto& item : items) converted.push_back(std::invoke(convert, item));
  return converted;
}

}  // namespace warptune
