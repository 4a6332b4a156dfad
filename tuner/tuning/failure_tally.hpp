#pragma once

#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// Counts failed candidates by cause, so that hundreds that fail alike are reported once.
class FailureTally {
 public:
  struct Cause {
    Result example;
    std::int64_t count = 0;
  };

  void add(const Result& result, std::int64_t count = 1);
  void merge(const FailureTally& other) {
    for (const Cause& cause : other.causes()) add(cause.example, cause.count);
  }

  /// Returns the causes, the most frequent first.
  std::vector<Cause> causes() const;
  std::int64_t total() const;

 private:
  std::vector<std::pair<std::string, Cause>> causes_by_key_;
};

}  // namespace warptune
