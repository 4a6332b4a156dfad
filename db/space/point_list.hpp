#pragma once

#include <optional>
#include <span>

#include "db/space/point.hpp"

namespace warptune {

/// A sorted list of points. Each is packed into as few 64-bit words as its axes need, which is usually one.
class PointList {
 public:
  PointList() = default;

  /// `order` lists every axis, starting with the one that is most significant for sorting.
  PointList(std::span<const Axis> axes, std::span<const std::size_t> order);

  /// Appends a point, which must sort after all the points that are already in the list.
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
  std::size_t width_ = 1;         ///< The number of words per point.
  std::vector<BitField> fields_;  ///< An axis that has only one value needs no field.
  std::vector<std::uint64_t> words_;
};

}  // namespace warptune
