#pragma once

#include "tuner/process/wire.hpp"
#include "tuner/tuning/station.hpp"

// What rank 0 asks of another rank's Station and Rig, and what it gets back.

namespace warptune {

namespace order {

struct Info {};
struct FreeBytes {};
struct Open {
  StoredSpec spec;
  std::string location;
  Problem problem;
  CacheMode cache;
  Objective objective;
  std::uint64_t seed;
  bool compare;
  std::optional<double> timeout_s;
};
struct Close {};
struct Submit {
  Config config;
};
struct Cancel {};
struct NoteBest {
  double time_us;
};
struct Verify {
  std::vector<Config> configs;
  Problem problem;
};
struct Sample {
  std::vector<Config> configs;
  int rounds;
};
struct Energy {
  Config config;
};
struct Conditions {};

}  // namespace order

/// Every order but Submit and NoteBest starts a new round, and ends whatever was in flight. A report bears
/// the round that it belongs to, so one that comes late is recognised.
struct Order {
  using Body =
      std::variant<order::Info, order::FreeBytes, order::Open, order::Close, order::Submit, order::Cancel,
                   order::NoteBest, order::Verify, order::Sample, order::Energy, order::Conditions>;
  std::uint64_t round = 0;
  Body body;
};

/// An exception on another rank.
struct RankFault {
  enum class Kind { Input, Machine, Interrupted };
  Kind kind = Kind::Machine;
  std::string message;
};

struct RankReport {
  /// The integer is free bytes, or a rig's capacity; the floating-point number is joules.
  using Body =
      std::variant<RankFault, StationInfo, std::int64_t, std::vector<Result>, Samples, double, Caveats>;
  std::uint64_t round = 0;
  Body body;
};

}  // namespace warptune
