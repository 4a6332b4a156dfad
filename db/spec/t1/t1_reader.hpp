#pragma once

// This folder reads T1 files, the format in which Kernel Tuner and KTT describe tuning problems, into a Spec.
// read_t1 reads the space, the search and the budget. It calls read_t1_kernel for the source and the launch,
// which calls read_t1_options and read_t1_arguments. All fill in one T1Context. Any thread may call read_t1.

#include <functional>
#include <string>

#include "db/spec/format/name_table.hpp"
#include "db/spec/format/source_files.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// Receives one line for each part of a T1 file that was ignored or replaced.
using NoteSink = std::function<void(std::string_view)>;

/// Returns whether a parsed file is in the T1 format.
bool is_t1(const Field& root);

/// Reads a T1 file. An error in its space, search or budget throws InputError. An error in its description of
/// the kernel only sets Spec::unsupported, so that the space can still be counted.
Spec read_t1(const Field& root, const std::string& default_name, const SpecFolder& folder,
             const NoteSink& note);

/// The state that the readers of a T1 file's sections share.
struct T1Context {
  Spec spec;
  NameTable names;
  Constants constants;
  NoteSink note;

  /// Parses an expression, replaces the file's constants in it and checks its names.
  Expression read(const Field& field) const;
};

/// Reads the source, options, arguments and launch from a KernelSpecification. Throws InputError.
void read_t1_kernel(const Field& kernel, const SpecFolder& folder, T1Context& context);

/// Adds the CompilerOptions that suit NVRTC to the spec, and gives `sources` the include folders.
void read_t1_options(const Field& kernel, SourceGatherer& sources, T1Context& context);

/// Adds the arguments and the reference to the spec. Adds the arguments' names and shared memory to `launch`.
void read_t1_arguments(const Field& kernel, const SourceGatherer& sources, T1Context& context,
                       Launch& launch);

}  // namespace warptune
