#pragma once

#include <optional>
#include <span>

#include "db/space/point.hpp"

namespace warptune {

/// Sorted points, packed into as few bits as their axes need: usually eight bytes each.
class PointList {
 public:
  PointList() = default;

  /// `order` names every axis, the most significant first.
  PointList(std::span<const Axis> axes, std::span<const std::size_t> order);

  /// The point must sort after all that are there.
  void append(const Point& point);

  std::size_t size() const { return words_.size() / width_; }
  std::size_t bytes() const { return words_.size() * sizeof(std::uint64_t); }
  Point at(std::size_t index) const;
  std::optional<std::size_t> find(const Point& point) const;

 private:
  struct BitField {
    std::size_t axis, word;
    int shift;
    std::uint64_t mask;
  };

  void pack(const Point& point, std::uint64_t* row) const;

  std::size_t axis_count_ = 0;
  std::size_t width_ = 1;         ///< Words for one point.
  std::vector<BitField> fields_;  ///< None for an axis with one value.
  std::vector<std::uint64_t> words_;
};

}  // namespace warptune
