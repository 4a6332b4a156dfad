#pragma once

#include <gmock/gmock.h>

#include "reports/data/study_reader.hpp"
#include "tests/reports/samples/sample_runs.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// The studies of a new database that holds these runs.
inline std::vector<reports::Study> studies_of(const std::vector<RunRecord>& records,
                                              const RunFilter& filter = {}) {
  const ScratchDir folder;
  return reports::StudyReader(database_paths(store_runs(folder / "runs.db", records))).studies(filter);
}

inline reports::Study study_of(const std::vector<RunRecord>& records) {
  std::vector<reports::Study> studies = studies_of(records);
  EXPECT_EQ(studies.size(), 1);
  return std::move(studies.at(0));
}

}  // namespace warptune::testing
