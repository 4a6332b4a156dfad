#pragma once

#include <functional>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

struct Entrant {
  Config config;
  double expected_us = 0;  ///< Its time in the search, or zero if it has none.
  /// False for a default or an incumbent that is not among the search's leaders. It only needs enough samples
  /// to be compared with the best leader.
  bool is_leader = true;
  bool incumbent = false;  ///< Whether it is the stored winner.
};

/// Times the entrants with these indices in turns, `rounds` times each. One that fails gets no samples.
using Sampler =
    std::function<std::vector<std::vector<double>>(const std::vector<std::size_t>& indices, int rounds)>;

struct RaceTime {
  double usual_s = 0;
  double max_s = 0;  ///< The limit while noise could still hide an entrant that is 1% faster than the best.
};

struct RaceResult {
  std::vector<Finalist> finalists;  ///< The winner first. Entrants that failed are left out.
  bool unstable = false;
};

/// Finds the fastest entrant by racing, in about `time` on the clock `now_s`, or longer if the minimum number
/// of samples needs that.
///
/// The elimination stage times all entrants in more and more rounds, and drops those that are clearly slower.
/// The confirmation stage then times the best few and the incumbent again. Its samples are independent of the
/// luck that chose those few, and the incumbent is replaced only if it loses this stage too.
RaceResult race(const std::vector<Entrant>& entrants, const Sampler& sample, const RaceTime& time,
                const std::function<double()>& now_s);

}  // namespace warptune
