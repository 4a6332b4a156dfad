#pragma once

#include "tuner/driver/bound_job.hpp"
#include "tuner/worker/device_memory.hpp"
#include "tuner/worker/input_filler.hpp"
#include "tuner/worker/module_cache.hpp"

namespace warptune {

/// Returns the device memory that a workload with these buffers takes.
double workload_bytes(const std::vector<Buffer>& buffers, bool compare);

/// One problem's arrays on the device, and the expected outputs. Each array lies between two guard zones,
/// whose known pattern shows writes out of bounds.
class Workload {
 public:
  /// Allocates the arrays and loads the reference. Call `compute_expected` next. Throws InputError for a
  /// mistake in the spec.
  Workload(Device& device, WorkerKernels& kernels, ModuleCache& modules, WorkloadPlan plan);

  /// Fills the inputs and runs the reference. Throws InputError if it writes out of bounds or gives NaN.
  void compute_expected();

  /// Grows the scratch arrays to fit a job. That invalidates every BoundJob.
  void grow_scratch(const Job& job);

  /// Loads a candidate, binds it to the arrays, and fills its symbols. Call `grow_scratch` first.
  BoundJob bind(const Candidate& candidate);

  /// Fills the outputs with wrong values, and runs the whole job once, with events 0 and 1 around the timed
  /// part. Returns what was wrong, or "". If the job changed an input, the inputs are filled again.
  std::string verify(const Job& job, BoundJob& bound);

  /// Queues the copies that give in-place arrays their initial contents again.
  void restore_in_place();
  std::int64_t in_place_count() const;

  /// Returns the memory that the arrays and their guard zones take.
  std::int64_t bytes() const;

  /// Returns a copy of the arrays at other addresses. The copy can bind and time jobs, but not verify them.
  Workload copy_for_timing() const;

 private:
  struct Array {
    Buffer buffer;  ///< Its count is the one that the guard zones are placed for.
    ArrayRules rules;
    DeviceMemory memory;   ///< The array and its guard zones.
    DeviceMemory initial;  ///< The contents that an in-place array starts with.
    DeviceMemory expected;
    std::optional<InputFiller> filler;
    std::uint64_t checksum = 0;

    ArrayView view() const;
  };

  void place_guards(std::size_t index);
  void fill_inputs();
  void reset_for(const Job& job, bool have_expected);
  std::vector<ArrayCheck> check_arrays(bool against_expected);
  std::string describe_error(const Array& array, const ArrayCheck& checks);

  Device& device_;
  WorkerKernels& kernels_;
  ModuleCache& modules_;
  WorkloadPlan plan_;
  std::vector<Array> arrays_;
  DeviceMemory checks_;
};

}  // namespace warptune
