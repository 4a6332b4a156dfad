#pragma once

#include <map>

#include "tuner/backend/candidate_source.hpp"
#include "tuner/backend/local/worker_client.hpp"

namespace warptune {

/// Has a worker make the inputs and the expected outputs of a task, from the spec or from the caller's data.
class WorkloadMaker {
 public:
  /// Compiles a reference. It throws InputError if that fails.
  using Build = std::function<Candidate(const CandidateSource&)>;

  /// The worker and the task must outlive it.
  WorkloadMaker(WorkerClient& worker, const Task& task, Build build)
      : worker_(worker), task_(task), build_(std::move(build)) {}

  PreparedWorkload prepare(WorkloadId workload, const Problem& problem);

  /// Fits a job to the caller's data in the workload that was last prepared for `workload`.
  void fit(Job& job, WorkloadId workload) const;

 private:
  PreparedWorkload prepare_from(WorkloadId workload, const Problem& problem,
                                const std::set<std::string>& zeroed);

  WorkerClient& worker_;
  const Task& task_;
  Build build_;
  std::map<std::pair<Problem, std::set<std::string>>, CallerValues> known_values_;
  std::map<WorkloadId, const CallerValues*> values_;
};

}  // namespace warptune
