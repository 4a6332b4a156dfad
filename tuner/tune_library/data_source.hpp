#pragma once

#include <warptune/tune.h>

#include <deque>
#include <memory>

#include "tuner/backend/caller_data.hpp"

namespace warptune {

/// Turns the data and the callbacks of a warptune_tuning into CallerValues, and owns the copies that the
/// reference has written. It is for the thread that called the library. Its arguments must outlive it.
class DataSource {
 public:
  DataSource(const warptune_tuning& tuning, const Spec& spec) : tuning_(tuning), spec_(spec) {}

  /// Returns what the tuning offers, without the function for the values, or nothing if it has no data.
  std::optional<CallerData> offer() const;

  /// See CallerData::values. Throws InputError for data that does not suit the spec, or if a callback fails.
  CallerValues values(const Problem& problem, const std::set<std::string>& zeroed);

  /// Frees what `values` has returned so far.
  void release();

 private:
  using Memory = std::unique_ptr<void, std::function<void(void*)>>;

  warptune_data data_for(const Problem& problem, const std::set<std::string>& zeroed) const;
  void add(const warptune_argument& given, CallerValues& values) const;
  void run_reference(const warptune_data& data, const Problem& problem, const std::set<std::string>& zeroed,
                     CallerValues& values);
  Memory copy_of(const void* array, std::int64_t bytes, bool on_host) const;

  const warptune_tuning& tuning_;
  const Spec& spec_;
  std::deque<Memory> expected_;
};

}  // namespace warptune
