#pragma once

#include <functional>
#include <map>
#include <set>

#include "tuner/worker/protocol.hpp"

// A program that calls the tuner can give a task its own arrays and scalars, and the outputs that it expects.
// They belong to the task and are no part of the kernel's identity, so other data makes no result stale. The
// worker gets copies, so no candidate can touch the caller's memory.

namespace warptune {

/// An array or a scalar in the caller's memory.
struct CallerValue {
  const void* address = nullptr;
  std::optional<ElementType> type;    ///< Absent if the caller does not say.
  std::optional<std::int64_t> count;  ///< Absent for a scalar, or if the caller does not say.
  std::int64_t components = 1;        ///< The elements in each item, if the caller names a vector type.
};

/// The caller's data for one size, by argument name. What it leaves out comes from the spec.
struct CallerValues {
  std::map<std::string, CallerValue> arrays, scalars, expected;
  bool on_host = false;  ///< Whether all arrays are in host memory.
};

struct CallerData {
  /// Returns the values for a size. Their memory stays valid until the task ends. The expected outputs are
  /// those that the reference gives if the `zeroed` arrays start as zeros. Any thread may call it.
  std::function<CallerValues(const Problem&, const std::set<std::string>& zeroed)> values;
  bool has_reference = false;         ///< Whether the values include expected outputs.
  bool has_other_sizes = false;       ///< Whether there are values for other sizes than the task's.
  bool can_start_from_zeros = false;  ///< Whether `zeroed` may be other than empty.
  /// Says that the values given so far are no longer needed. It is called between the sizes of a range.
  std::function<void()> release = [] {};
  /// If this is set, it gets the bytes of the written arrays after each verified run, by their names, and
  /// returns whether they are right. Any thread may call it.
  std::function<bool(const Config&, const std::map<std::string, std::string>& outputs)> judge;
  bool judge_verifies = false;  ///< Whether `judge` really checks the outputs, and does not only read them.
};

/// The arrays to copy into a workload's staging memory.
struct Staging {
  struct Copy {
    const char* from = nullptr;
    std::int64_t offset = 0, bytes = 0;
  };
  std::vector<Copy> copies;
  std::int64_t bytes = 0;
  bool on_host = false;
};

/// Throws InputError, starting with `what`, if the caller's array has the wrong type or is too short.
void check_caller_array(const CallerValue& array, const Buffer& buffer, std::string_view what);

/// Makes a plan take its arrays from the caller, except that the `zeroed` ones start as zeros. Returns what
/// must be staged for it. Throws InputError if the values do not suit the spec.
Staging use_caller_values(WorkloadPlan& plan, const Spec& spec, const CallerValues& values,
                          const std::set<std::string>& zeroed);

/// Gives a job the caller's scalars and the lengths of the caller's arrays.
void use_caller_values(Job& job, const Spec& spec, const CallerValues& values);

/// Gives the arrays whose length is the caller's that length.
void use_caller_lengths(std::vector<Buffer>& buffers, const CallerValues& values);

}  // namespace warptune
