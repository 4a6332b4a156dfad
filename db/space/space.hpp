#pragma once

// This folder finds the configurations that satisfy a spec's constraints. Together they are a Space, in which
// each parameter is an Axis and each configuration is a Point (point.hpp).
//
// To build a Space, a ConstraintSchedule orders the parameters and rules, and a ConstraintChecker applies
// them to one point at a time. The functions in traversal.hpp use the checker either to list every point into
// a PointList, or to draw random points if there are too many to list. Threads may share a Space, but not a
// ConstraintChecker.

#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "db/model/gpu.hpp"
#include "db/space/point.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// A space is listed if that stays within these limits. Work is counted as in ConstraintChecker::work.
inline constexpr std::size_t max_listed_bytes = std::size_t{32} << 20;
inline constexpr std::uint64_t max_listing_work = 50'000'000;

/// The configurations that satisfy a spec's constraints. They are listed if the limits above allow it, and
/// are sampled otherwise. A Space is immutable and cheap to copy.
class Space {
 public:
  /// `pins` must come from checked_pins. If no configuration is left, throws an InputError that names the
  /// constraint that removed the last ones.
  Space(const Spec& spec, const Gpu& gpu, const Problem& problem, const Bindings& pins = {});

  /// Makes a space of exactly these configurations, such as those of a recording. Throws InputError if there
  /// are none, or if they do not all have the same parameters.
  explicit Space(std::span<const Config> configs);

  std::span<const Axis> axes() const;
  double cartesian() const;

  bool listed() const;
  double valid() const;  ///< Returns the number of points, which is an estimate if the space is not listed.

  /// These three functions require a listed space.
  std::size_t size() const;
  Point at(std::size_t index) const;
  std::optional<std::size_t> index_of(const Point& point) const;

  bool contains(const Point& point) const;

  /// Returns a random point. In a listed space, all points are equally likely. Otherwise each parameter in
  /// turn takes a random value that is still legal. If that rarely gives a point, a random walk from a known
  /// point is used instead.
  Point sample(std::mt19937_64& random) const;

  /// Tries random paths until one gives a point or `max_work` is spent. The space must not be listed.
  std::optional<Point> find_random_point(std::uint64_t max_work, std::mt19937_64& random) const;

  /// Returns a point that agrees with `preferred` on `axis`, and on other axes where the rules allow it.
  /// Returns nothing if a quick attempt finds none. The space must not be listed.
  std::optional<Point> repair(const Point& preferred, std::size_t axis, std::mt19937_64& random) const;

  Config config(const Point& point) const;

  /// Returns the configuration's point, or nothing if the configuration is not in the space.
  std::optional<Point> locate(const Config& config) const;

  /// Is like `locate`, but does not check the rules. Returns nothing if a name or a value is not on the axes.
  std::optional<Point> positions(const Config& config) const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace warptune
