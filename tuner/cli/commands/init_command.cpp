#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/spec/load/disk_folder.hpp"
#include "db/spec/starter/starter.hpp"
#include "db/text/text_file.hpp"
#include "db/text/text_writer.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/compiled_signature.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

struct InitOptions : CommonOptions {
  std::vector<std::string> source;  ///< At most one CUDA file.
  std::string kernel;
  std::optional<std::filesystem::path> output;
  bool force = false;
  bool schema = false;
};

void check_init_paths(const std::filesystem::path& source, const std::filesystem::path& spec, bool force) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(source, error))
    throw InputError(fmt::format("there is no file '{}'", source.string()));
  if (std::filesystem::equivalent(source, spec, error))
    throw InputError(
        fmt::format("the spec would replace its source, {}; init takes a CUDA file", source.string()));
  if (spec.filename() == schema_file_name)
    throw InputError(fmt::format("the name {} is kept for the schema", schema_file_name));
  if (spec.has_parent_path() && !std::filesystem::is_directory(spec.parent_path(), error)) {
    throw InputError(fmt::format("there is no folder '{}'", spec.parent_path().string()));
  }
  if (!force && !is_stream(spec) && std::filesystem::exists(spec, error)) {
    throw InputError(fmt::format("{} exists; --force replaces it, and -o names another file", spec.string()));
  }
}

ExitStatus run_init(const InitOptions& options) {
  if (options.schema) {
    if (!options.source.empty()) throw InputError("--schema takes no source file");
    print_line(spec_schema());
    return ExitStatus::Done;
  }
  if (options.source.empty()) throw InputError("init needs a CUDA file, as in `warptune init my.cu`");
  const std::filesystem::path source = options.source[0];
  const std::filesystem::path spec =
      options.output.value_or(std::filesystem::path{source}.replace_extension(".json"));
  check_init_paths(source, spec, options.force);

  // A stream is in no folder, so its spec names the source from the current folder and gets no schema file.
  const bool to_stream = is_standard_output(spec) || is_stream(spec);
  const DiskFolder folder{to_stream ? "spec.json" : spec};

  const Starter starter = make_starter(folder.path_to(source), options.kernel, folder, correct_by_compiling);
  if (to_stream) {
    write_text_file(spec == "-" ? "/dev/stdout" : spec, starter.json);
    for (const std::string& advice : starter.advice) print_message(advice);
    return ExitStatus::Done;
  }
  const std::filesystem::path schema = spec.parent_path() / schema_file_name;
  TextWriter spec_writer(spec);  // It is committed last, so that a failure leaves no spec without a schema.
  spec_writer.write(starter.json);
  write_text_file(schema, spec_schema());
  spec_writer.commit();

  if (options.json) {
    print_json({{"spec", spec.string()},
                {"schema", schema.string()},
                {"kernel", starter.kernel},
                {"advice", starter.advice}});
    return ExitStatus::Done;
  }
  print_line(fmt::format("Wrote {} for the kernel {}, and {} for your editor.", spec.string(), starter.kernel,
                         schema.string()));
  for (const std::string& advice : starter.advice) print_line("  - " + advice);
  print_line("Look it over, then run `warptune check` and `warptune tune` on it.");
  return ExitStatus::Done;
}

}  // namespace

Subcommand init_command() {
  Subcommand command("init", "Write a starter spec for your own kernel", R"(
Takes the kernel's signature from the compiler, and the parameters to tune from its template and
its macros. Sizes and launch geometry are guesses, which the spec marks as "guessed".

Examples:
  warptune init my.cu
  warptune init kernels.cu --kernel blur -o blur.json)");
  InitOptions& options = command.bind(run_init);
  command.positionals("SOURCE", options.source, 0, 1, "A CUDA file");
  command.option("--kernel", "NAME", options.kernel,
                 "The kernel or host function to tune (default: the file's first kernel)");
  command.option("-o,--output", "FILE", options.output,
                 "Where to write the spec (default: beside the source)");
  command.flag("--force", options.force, "Replace a spec that exists");
  command.flag("--schema", options.schema, "Only print the JSON Schema of a spec");
  return command;
}

}  // namespace warptune
