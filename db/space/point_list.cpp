#include "db/space/point_list.hpp"

#include <algorithm>
#include <bit>

namespace warptune {

PointList::PointList(std::span<const Axis> axes, std::span<const std::size_t> order)
    : axis_count_(axes.size()) {
  int free_bits = 64;
  for (const std::size_t axis : order) {
    const auto bits = static_cast<int>(std::bit_width(axes[axis].values.size() - 1));
    if (bits == 0) continue;
    if (bits > free_bits) {
      ++width_;
      free_bits = 64;
    }
    free_bits -= bits;
    fields_.push_back({axis, width_ - 1, free_bits, (std::uint64_t{1} << bits) - 1});
  }
}

void PointList::pack(const Point& point, std::uint64_t* row) const {
  for (const BitField& field : fields_) row[field.word] |= std::uint64_t{point[field.axis]} << field.shift;
}

void PointList::append(const Point& point) {
  for (std::size_t word = 0; word < width_; ++word) words_.push_back(0);
  pack(point, &words_[words_.size() - width_]);
}

Point PointList::at(std::size_t index) const {
  Point point(axis_count_);
  const std::uint64_t* row = &words_.at(index * width_);
  for (const BitField& field : fields_) {
    point[field.axis] = static_cast<std::uint32_t>((row[field.word] >> field.shift) & field.mask);
  }
  return point;
}

std::optional<std::size_t> PointList::find(const Point& point) const {
  std::vector<std::uint64_t> key(width_);
  pack(point, key.data());
  std::size_t low = 0;
  std::size_t high = size();
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    const auto [wanted, found] = std::mismatch(key.begin(), key.end(), &words_[middle * width_]);
    if (wanted == key.end()) return middle;
    if (*found < *wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

}  // namespace warptune
