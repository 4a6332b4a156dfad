#pragma once

#include <atomic>
#include <map>

#include "tuner/backend/candidate_source.hpp"
#include "tuner/backend/local/worker_client.hpp"

namespace warptune {

/// Verifies and times the candidates of one task on one worker, one at a time. One thread uses it at a time,
/// except that any thread may call note_best and conditions.
class CandidateRunner {
 public:
  /// Makes the task's inputs and expected outputs on the GPU. The destructor frees them.
  CandidateRunner(WorkerClient& worker, CompilePool& pool, Task task);
  ~CandidateRunner() { worker_.release_workloads(); }

  /// Verifies and times a candidate of the search. Equal machine code with equal launches is measured once.
  Result measure(const Config& config, const CandidateSource& source, const Compiled& compiled);

  // TaskEvaluator documents these three.
  void note_best(double time_us);
  std::vector<FinalsAnswer> answer(const FinalsRequest& request);
  Caveats conditions() const { return {.throttled = throttled_, .contended = contended_}; }

 private:
  struct RunOutcome {
    Status status = Status::Ok;
    Measurement measurement;
  };

  double prepare(WorkloadId workload, const Problem& problem);
  std::variant<Candidate, Result> assembled(const Config& config, const CandidateSource& source,
                                            const Compiled& compiled) const;
  std::vector<std::variant<Candidate, Result>> build(const std::vector<Config>& configs,
                                                     const Problem& problem);
  std::vector<FinalsAnswer> verify(const std::vector<Config>& configs, const Problem& problem);
  std::vector<FinalsAnswer> time_in_turns(const std::vector<Config>& configs, int rounds);
  const Candidate& finalist(const Config& config) const;
  double derived_timeout_s(const Config& config) const;
  double finalist_timeout_s(const Config& config) const;
  template <class Message>
  RunOutcome run(const Config& config, const Message& message, double timeout_s);
  void poll_conditions();

  WorkerClient& worker_;
  CompilePool& pool_;
  const Task task_;
  const DeviceInfo device_;
  const Config default_;
  /// The wall time of the reference or of the default, whichever is longer. Timeouts follow from it.
  std::optional<double> usual_run_s_;
  std::optional<Problem> check_problem_;  ///< The problem that the worker's second workload has.
  std::atomic<double> best_us_ = 0;
  std::map<std::string, RunOutcome> outcome_by_code_;
  std::map<Config, Candidate> finalists_;
  std::atomic<bool> throttled_ = false, contended_ = false;
  double next_poll_s_ = 0;
};

}  // namespace warptune
