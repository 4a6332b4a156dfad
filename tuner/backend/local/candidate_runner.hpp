#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "tuner/backend/candidate_source.hpp"
#include "tuner/backend/local/workload_maker.hpp"

namespace warptune {

/// Verifies and times the candidates of one task on one worker, one at a time. One thread uses it at a time,
/// except that any thread may call note_best and the const methods.
class CandidateRunner {
 public:
  /// Makes the task's inputs and expected outputs on the GPU. The destructor frees them.
  CandidateRunner(WorkerClient& worker, CompilePool& pool, Task task);
  ~CandidateRunner() { worker_.release_workloads(); }

  /// Verifies and times a candidate of the search. Equal machine code with equal launches is measured once.
  Result measure(const Config& config, const CandidateSource& source, const Compiled& compiled);

  /// Returns how long to wait for the candidate that is running when the search is cancelled.
  double cancel_grace_s() const;

  // TaskEvaluator documents these four.
  void note_best(double time_us);
  std::vector<FinalsAnswer> answer(const FinalsRequest& request);
  Caveats conditions() const;
  double reference_s() const { return reference_s_; }

 private:
  struct RunOutcome {
    Status status = Status::Ok;
    Measurement measurement;
    bool inconclusive = false;
  };

  Candidate build_reference(const CandidateSource& source);
  void report(const CheckWeakness& weakness);
  void add_caveats(const Caveats& caveats);
  std::variant<Candidate, Result> assembled(const Config& config, const CandidateSource& source,
                                            const Compiled& compiled) const;
  std::vector<std::variant<Candidate, Result>> build(const std::vector<Config>& configs,
                                                     const Problem& problem);
  std::vector<FinalsAnswer> verify(const std::vector<Config>& configs, const Problem& problem);
  std::vector<FinalsAnswer> time_in_turns(const std::vector<Config>& configs, int rounds);
  const Candidate& finalist(const Config& config) const;
  double derived_timeout_s(const Config& config) const;
  double within_budget_s(double timeout_s) const;
  double finalist_timeout_s(const Config& config) const;
  RunOutcome run_in_search(const Config& config, const request::Measure& request);
  Result failure_of(const Config& config, const CandidateFailure& failure);
  FinalsAnswer energy_of(const Config& config);
  FinalsAnswer counters_of(const Config& config);
  template <class Message>
  RunOutcome run(const Config& config, const Message& message, double timeout_s);
  void poll_conditions();

  WorkerClient& worker_;
  CompilePool& pool_;
  const Task task_;
  const DeviceInfo device_;
  const Config default_;
  WorkloadMaker workloads_;
  /// The wall time of the reference or of the default, whichever is longer, or zero if neither has run.
  /// Timeouts follow from it.
  std::atomic<double> usual_run_s_ = 0;
  double reference_s_ = 0;
  std::uint64_t reseeds_ = 0;
  std::optional<Problem> check_problem_;  ///< The problem that the worker's second workload has.
  std::atomic<double> best_us_ = 0;
  std::map<std::string, RunOutcome> outcome_by_code_;
  std::map<Config, Candidate> finalists_;
  mutable std::mutex caveats_mutex_;
  Caveats caveats_;
  double next_poll_s_ = 0;
};

}  // namespace warptune
