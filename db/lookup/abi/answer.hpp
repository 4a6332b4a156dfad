#pragma once

#include <warptune/lookup.h>

#include <atomic>
#include <mutex>

#include "db/lookup/call_log.hpp"

/// Immutable, and shared by count between its database's cache and every caller who asked the same.
struct warptune_answer {
  warptune_answer(warptune::Choice chosen, const std::shared_ptr<const warptune::CallLog>& log);

  struct Texts {
    std::string source_size, defines, json;
    std::vector<std::string> values, checked_sizes;
  };
  /// Made at the first call, since most callers never ask.
  const Texts& texts() const;

  const warptune::Choice choice;
  const std::unique_ptr<warptune::CallCounter> counter;  ///< Null unless calls are recorded.
  std::vector<warptune_geometry> launches;
  std::atomic<std::size_t> owners{1};

 private:
  mutable std::mutex mutex_;
  mutable std::optional<Texts> texts_;
};
