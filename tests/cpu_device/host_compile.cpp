#include "tests/cpu_device/host_compile.hpp"

#include <fmt/core.h>

#include <fstream>

#include "db/base/embedded_file.hpp"
#include "db/base/hash.hpp"
#include "tests/cpu_device/rewrite.hpp"
#include "tests/support/shell.hpp"
#include "tuner/worker/device.hpp"

namespace warptune {
std::span<const EmbeddedFile> cpu_prelude_files();
}

namespace warptune::testing {

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Raise it when the steps below, or rewrite_for_host, give other code for the same files and flags.
constexpr std::string_view recipe_version = "1";

/// The user's files go this deep, so that headers in folders above the source fit too.
constexpr std::string_view user_folder = "user/a/b/c/";

Words compiler_and_flags() {
  // Tests may run on another machine than the one that built them.
  Words words{fs::exists(WARPTUNE_HOST_COMPILER) ? WARPTUNE_HOST_COMPILER : "c++"};
  words.insert(words.end(), {"-std=c++20", "-Og", "-w", "-pipe", "-fPIC", "-fvisibility=hidden", "-fwrapv",
                             "-fno-strict-aliasing", "-fno-exceptions", "-fno-rtti",
                             "-fno-threadsafe-statics", "-fno-math-errno", "-Wno-narrowing",
                             "-fsanitize=bounds,alignment", "-fno-sanitize-recover=all"});
  if (std::string_view(WARPTUNE_SANITIZE).find("address") != std::string_view::npos) {
    words.emplace_back("-fsanitize=address");
  }
  return words;
}

/// Returns the #define that an NVRTC option stands for, if any.
std::string definition_in(const std::string& option) {
  for (const std::string_view prefix : {"-D", "--define-macro="}) {
    if (!option.starts_with(prefix)) continue;
    const std::string macro = option.substr(prefix.size());
    const std::size_t equals = macro.find('=');
    return fmt::format("#define {} {}\n", macro.substr(0, equals),
                       equals == std::string::npos ? "1" : macro.substr(equals + 1));
  }
  return "";
}

std::string main_file(const Program& program) {
  std::string text =
      "#include \"prelude/arithmetic.cuh\"\n#include \"prelude/threads.cuh\"\n#include "
      "\"prelude/textures.cuh\"\n";
  for (const std::string& option : program.options) text += definition_in(option);
  for (const auto& [name, value] : program.macros) text += fmt::format("#define {} {}\n", name, value);
  text += fmt::format("#include \"{}{}\"\n", user_folder, program.source);
  text += "const __cpu_kernel __cpu_kernels[] = {";
  for (const std::string& name : program.kernels) text += fmt::format("__cpu_describe<&{} >, ", name);
  text += "{}};\nconst __cpu_symbol __cpu_symbols[] = {";
  for (const std::string& name : program.symbols) text += fmt::format("{{&{0}, sizeof({0})}}, ", name);
  return text +
         "{}};\nextern \"C\" __attribute__((__visibility__(\"default\")))\n"
         "const __cpu_exports warptune_cpu_exports{__cpu_state, __cpu_kernels, __cpu_symbols};\n";
}

std::map<std::string, std::string> all_files(const Program& program) {
  std::map<std::string, std::string> files{{"main.cpp", main_file(program)}};
  for (const EmbeddedFile& file : cpu_prelude_files())
    files[fmt::format("prelude/{}", file.name)] = file.text;
  for (const auto& [name, text] : program.files) files[fmt::format("{}{}", user_folder, name)] = text;
  return files;
}

std::string run_compiler(Words command, const Words& more, const ScratchDir& folder) {
  command.insert(command.end(), more.begin(), more.end());
  Exit exit = run_program(command, {{"TMPDIR", folder.path()}});
  if (exit.status == 0) return std::move(exit.out);
  throw DeviceError(DeviceError::Kind::Refused, "the CPU device cannot run this source:\n" + exit.err);
}

std::string build(const Words& compiler, const std::map<std::string, std::string>& files) {
  const ScratchDir folder;
  Words preprocess{"-E", folder / "main.cpp", "-I", folder / user_folder};
  for (const auto& [name, text] : files) {
    if (!fs::path(name).lexically_normal().string().starts_with("..")) {
      preprocess.insert(preprocess.end(), {"-I", folder.write(name, text).parent_path()});
    }
  }
  std::string source = rewrite_for_host(run_compiler(compiler, preprocess, folder));
  // Messages name files as the user does.
  const std::string prefix = folder / user_folder;
  for (std::size_t at = 0; (at = source.find(prefix, at)) != std::string::npos;)
    source.erase(at, prefix.size());

  // The C library and ASan come from the program that loads it; UBSan's reports go to the prelude.
  run_compiler(compiler,
               {folder.write("main.ii", source), "-shared", "-nostdlib", "-lgcc", "-o", folder / "main.so",
                "-Wl,--wrap=__ubsan_handle_out_of_bounds_abort,--wrap=__ubsan_handle_type_mismatch_v1_abort"},
               folder);
  return contents_of(folder / "main.so");
}

/// The cache only saves time, so a failure to write it is ignored.
void publish(const fs::path& entry, const std::string& bytes) {
  std::error_code ignored;
  fs::create_directories(entry.parent_path(), ignored);
  const fs::path partial = entry.parent_path() / random_id();
  std::ofstream out(partial, std::ios::binary);
  out << bytes;
  out.close();
  if (out) fs::rename(partial, entry, ignored);
  fs::remove(partial, ignored);
}

}  // namespace

std::string compile_for_host(const Program& program) {
  const Words compiler = compiler_and_flags();
  const auto files = all_files(program);
  std::string key(recipe_version);
  for (const std::string& word : compiler) key.append(word).push_back('\0');
  for (const auto& [name, text] : files) key.append(name).append(1, '\0').append(text).push_back('\0');
  const fs::path entry = build_dir() / "cpu-cache" / (hash_text(key) + ".so");
  if (fs::exists(entry)) return contents_of(entry);
  std::string object = build(compiler, files);
  publish(entry, object);
  return object;
}

}  // namespace warptune::testing
