#pragma once

#include "db/model/records.hpp"
#include "db/spec/job.hpp"
#include "tuner/process/wire.hpp"

namespace warptune {

// clang-format off
template <> inline constexpr int wire_fields<Buffer> = 6;
template <> inline constexpr int wire_fields<Caveats> = 5;
template <> inline constexpr int wire_fields<Gpu> = 5;
template <> inline constexpr int wire_fields<Job> = 5;
template <> inline constexpr int wire_fields<Problem> = 2;
template <> inline constexpr int wire_fields<Resources> = 3;
template <> inline constexpr int wire_fields<Result> = 10;
template <> inline constexpr int wire_fields<Step> = 7;
template <> inline constexpr int wire_fields<StoredSpec> = 4;
template <> inline constexpr int wire_fields<TensorMap> = 5;
template <> inline constexpr int wire_fields<Timing> = 4;
// clang-format on

}  // namespace warptune
