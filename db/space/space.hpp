#pragma once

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

/// A space is listed if that takes no more than this: memory, and values tried plus expressions evaluated.
inline constexpr std::size_t max_listed_bytes = std::size_t{32} << 20;
inline constexpr std::uint64_t max_listing_work = 50'000'000;

/// The configurations that satisfy a spec's constraints. Listed where that is affordable, else sampled.
/// Immutable and cheap to copy.
class Space {
 public:
  /// `pins` has passed checked_pins. Throws InputError if nothing is left, naming the constraint that
  /// emptied the space.
  Space(const Spec& spec, const Gpu& gpu, const Problem& problem, const Bindings& pins = {});

  /// Exactly these configurations, as in a recording. Throws InputError if there are none, or if they do
  /// not all have the same parameters.
  explicit Space(std::span<const Config> configs);

  std::span<const Axis> axes() const;
  double cartesian() const;

  bool listed() const;
  double valid() const;  ///< Exact if listed, else an estimate.

  /// Only for a listed space.
  std::size_t size() const;
  Point at(std::size_t index) const;
  std::optional<std::size_t> index_of(const Point& point) const;

  bool contains(const Point& point) const;

  /// Uniform in a listed space. In others, each parameter in turn is uniform over what is still legal;
  /// where that hardly ever succeeds, it is a random walk from a point that is known.
  Point sample(std::mt19937_64& random) const;

  /// Only for a space that is not listed: the first legal point on random paths, within that much work.
  std::optional<Point> find_random_point(std::uint64_t max_work, std::mt19937_64& random) const;

  /// Only for a space that is not listed: a point that keeps as much of `wish` as the rules allow, and
  /// certainly its position on `axis`. Nothing if a quick try finds none.
  std::optional<Point> repair(const Point& preferred, std::size_t axis, std::mt19937_64& random) const;

  Config config(const Point& point) const;

  /// Nothing if the configuration is not in the space.
  std::optional<Point> locate(const Config& config) const;

  /// The same, but the point may break the rules. Nothing if a name or a value is not on the axes.
  std::optional<Point> positions(const Config& config) const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace warptune
