#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/spec/load/disk_folder.hpp"
#include "db/spec/starter/starter.hpp"
#include "db/text/text_file.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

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
  if (!force && std::filesystem::exists(spec, error)) {
    throw InputError(fmt::format("{} exists; --force replaces it, and -o names another file", spec.string()));
  }
}

ExitStatus run_init(const Arguments& arguments) {
  if (arguments.has("--schema")) {
    if (!arguments.positionals.empty()) throw InputError("--schema takes no source file");
    print_line(spec_schema());
    return ExitStatus::Done;
  }
  if (arguments.positionals.empty()) throw InputError("init needs a CUDA file, as in `warptune init my.cu`");
  const std::filesystem::path source = arguments.positionals[0];
  const std::filesystem::path spec =
      arguments.text("--output", std::filesystem::path{source}.replace_extension(".json").string());
  check_init_paths(source, spec, arguments.has("--force"));

  const DiskFolder folder{spec};
  const Starter starter = make_starter(folder.path_to(source), arguments.text("--kernel"), folder);
  const std::filesystem::path schema = spec.parent_path() / schema_file_name;
  write_text_file(spec, starter.json);
  write_text_file(schema, spec_schema());

  if (arguments.json()) {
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

Command init_command() {
  return {"init",
          "Write a starter spec for your own kernel",
          "Reads the kernel's signature, its template parameters and the macros that its source leaves open\n"
          "with #ifndef. Sizes and launch geometry are guesses: look them over.\n\n"
          "Examples:\n"
          "  warptune init my.cu\n"
          "  warptune init kernels.cu --kernel blur -o blur.json",
          {"SOURCE", "A CUDA file", 0, 1},
          {{"--kernel", "NAME", "The kernel to tune (default: the file's first)"},
           {"-o,--output", "FILE", "Where to write the spec (default: beside the source)"},
           {"--force", "", "Replace a spec that exists", Option::Kind::Flag},
           {"--schema", "", "Only print the JSON Schema of a spec", Option::Kind::Flag}},
          run_init};
}

}  // namespace warptune
