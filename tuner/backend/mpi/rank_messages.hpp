#pragma once

// The messages by which rank 0 uses another rank's GpuBackend and TaskEvaluator.
//
// Every request except Submit and NoteBest starts a new epoch, which cancels the candidates in flight. A
// reply carries the epoch that it belongs to, so rank 0 can drop one that comes late.

#include "tuner/backend/backend.hpp"
#include "tuner/process/wire.hpp"

namespace warptune {

namespace rank_request {

struct Info {};
struct FreeBytes {};
struct Open {
  StoredSpec spec;
  std::string spec_location;
  Problem problem;
  MeasureSettings settings;
};
struct Close {};
struct Submit {
  Config config;
};
struct Cancel {};
struct NoteBest {
  double time_us;
};

}  // namespace rank_request

struct RankRequest {
  using Body =
      std::variant<rank_request::Info, rank_request::FreeBytes, rank_request::Open, rank_request::Close,
                   rank_request::Submit, rank_request::Cancel, rank_request::NoteBest, FinalsRequest>;
  std::uint64_t epoch = 0;
  Body body;
};

/// An exception that was thrown on another rank.
struct RankError {
  enum class Kind { Input, Machine, Interrupted };
  Kind kind = Kind::Machine;
  std::string message;
};

struct RankReply {
  /// The integer answers FreeBytes, or answers Open with the evaluator's capacity.
  using Body =
      std::variant<RankError, BackendInfo, std::int64_t, std::vector<Result>, std::vector<FinalsAnswer>>;
  std::uint64_t epoch = 0;
  Body body;
  Caveats conditions;  ///< What the rank's evaluator has seen so far.
  double lock_wait_s = 0, reference_s = 0;
};

}  // namespace warptune
