#pragma once

#include <functional>
#include <string>

#include "db/spec/format/name_table.hpp"
#include "db/spec/format/source_files.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// Receives one line for each part of a T1 file that was ignored or replaced.
using NoteSink = std::function<void(std::string_view)>;

/// Whether a file is in T1, the format for tuning problems that Kernel Tuner and KTT share.
bool is_t1(const Field& root);

/// A fault in the space, the search or the budget throws InputError. One in the kernel's description only
/// sets Spec::unsupported.
Spec read_t1(const Field& root, const std::string& default_name, const SpecFolder& folder,
             const NoteSink& note);

/// What the readers of a T1 file's parts share.
struct T1Context {
  Spec spec;
  NameTable names;
  Constants constants;
  NoteSink note;

  /// An expression with the file's constants put in, and its names checked.
  Expression read(const Field& field) const;
};

/// The source, options, arguments and launch in a KernelSpecification. Throws InputError.
void read_t1_kernel(const Field& kernel, const SpecFolder& folder, T1Context& context);

/// Adds the arguments and the reference to the spec. `launch` gets their names and their shared memory.
void read_t1_arguments(const Field& kernel, const SourceGatherer& sources, T1Context& context,
                       Launch& launch);

}  // namespace warptune
