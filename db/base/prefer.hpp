#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace warptune {

/// Keeps only the items that pass the test, unless none does.
template <class Item>
void prefer(std::vector<Item>& items, const auto& is_preferred) {
  if (std::ranges::any_of(items, is_preferred)) std::erase_if(items, std::not_fn(is_preferred));
}

}  // namespace warptune
