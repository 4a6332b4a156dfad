#pragma once

#include <deque>

#include "tuner/driver/bound_job.hpp"
#include "tuner/worker/expected_output.hpp"
#include "tuner/worker/input_filler.hpp"
#include "tuner/worker/module_cache.hpp"

namespace warptune {

/// Returns the device memory that a workload with these buffers takes.
double workload_bytes(const std::vector<Buffer>& buffers, bool compare);

/// One problem's arrays on the device, and the expected outputs. Each array lies between two guard zones,
/// whose known pattern shows writes out of bounds.
///
/// The addresses of small arrays change a kernel's time by several percent, and differently for each
/// candidate. So a small workload has many placements: copies of its arrays that samples use in rotation.
/// Placement 0 is the arrays themselves, and is the only one that is verified.
class Workload {
 public:
  /// Allocates the arrays and loads the reference. Call `compute_expected` next. Throws InputError for a
  /// mistake in the spec. `staging` holds what the plan's rules refer to, and must outlive the workload.
  Workload(Device& device, WorkerKernels& kernels, ModuleCache& modules, WorkloadPlan plan,
           const DeviceMemory& staging = {});

  /// Fills the inputs and runs the reference. Throws InputError if it writes out of bounds or gives NaN.
  /// The answer lacks the time.
  PreparedWorkload compute_expected();

  /// Changes the seed of the inputs, after which `compute_expected` must be called again. Returns false, and
  /// changes nothing, if no input is random or if an expected output is given.
  bool set_seed(std::uint64_t seed);

  /// Grows the scratch arrays to fit a job. That invalidates every BoundJob.
  void grow_scratch(const Job& job);

  /// Loads a candidate, binds it to the arrays, and fills its symbols. Call `grow_scratch` first.
  BoundJob bind(const Candidate& candidate);

  /// Fills the outputs with wrong values, and runs the whole job once, with events 0 and 1 around the timed
  /// part. Sets the fields `wrong` and `max_error`. If the job changed an input, the inputs are filled again.
  Measurement verify(const Job& job, BoundJob& bound);

  bool returns_outputs() const { return plan_.returns_outputs; }
  /// Returns the present bytes of the arrays that a job may write, by their names.
  std::map<std::string, std::string> outputs();

  /// Makes the placements if they are missing, as far as memory allows, and returns their number.
  std::int64_t make_placements();
  void drop_placements();

  /// Points a job at a placement, and queues what must come before its timed part: the copies that give
  /// in-place arrays their initial contents again, and the job's setup.
  void queue_setup(BoundJob& bound, std::int64_t placement);

  /// Runs a job once on a placement, as BoundJob::needs_rehearsal asks.
  void rehearse(BoundJob& bound, std::int64_t placement);

  /// Returns how many commands `queue_setup` queues.
  std::int64_t setup_command_count(const BoundJob& bound) const;

 private:
  struct Array {
    Buffer buffer;               ///< Its count is the one that the guard zones are placed for.
    DeviceMemory memory;         ///< The array and its guard zones.
    DeviceMemory initial;        ///< The contents that an in-place array starts with.
    DeviceMemory copies;         ///< The placements after the first, each a copy of `memory`.
    DeviceMemory right;          ///< The expected contents, if they are given.
    std::deque<Column> columns;  ///< The whole array, and then each of its fields.
    std::vector<std::pair<const Column*, InputFiller>> fillers;
    std::deque<ExpectedOutput> expected;
    DeviceMemory given;  ///< The caller's contents, which take the place of a filler.
    std::uint64_t checksum = 0;

    std::int64_t stride() const;  ///< Returns the distance between two placements in `copies`.
    ArrayView view(std::int64_t placement = 0) const;
  };

  void add_fillers(std::size_t index);
  void add_expected(std::size_t index, const DeviceMemory& staging);
  void set_seeds(std::uint64_t seed);
  void place_guards(std::size_t index);
  void fill_inputs();
  void restore_in_place(std::int64_t placement);
  void reset_for(const Job& job, bool for_reference);
  /// Returns one entry per array, followed by one per ExpectedOutput.
  std::vector<ArrayCheck> check_arrays(bool against_expected);
  /// Describes what is wrong with the arrays, given the result of check_arrays, or returns "".
  std::string describe_errors(const std::vector<ArrayCheck>& checks) const;

  Device& device_;
  WorkerKernels& kernels_;
  ModuleCache& modules_;
  WorkloadPlan plan_;
  std::deque<Array> arrays_;
  DeviceMemory checks_;
  std::int64_t placements_ = 0;  ///< Zero until they are made.
};

}  // namespace warptune
