#include "tuner/compile/nvrtc/nvcc_compile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"
#include "tuner/compile/cuda_installations.hpp"
#include "tuner/compile/nvrtc/compiler_output.hpp"
#include "tuner/compile/nvrtc/embedded_headers.hpp"
#include "tuner/compile/nvrtc/nvcc_folder.hpp"
#include "tuner/compile/nvrtc/questions.hpp"
#include "tuner/compile/nvrtc/source_text.hpp"

namespace warptune {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view name_prefix = "warptune_name_";

/// Returns whether an option of a project's command line only says which files nvcc should make.
bool chooses_output(std::string_view word) {
  for (const std::string_view flag :
       {"-c", "--compile", "-dc", "--device-c", "-dw", "-shared", "--shared", "-ptx", "-cubin", "-rdc",
        "--relocatable-device-code", "-o", "--output-file"}) {
    if (word.substr(0, word.find('=')) == flag) return true;
  }
  return false;
}

Words nvcc_options(const Target& target) {
  Words words;
  for (const std::string& option : target.other_options) {
    if (const auto folder = folder_in_option(option, "--system-include=")) {
      words.insert(words.end(), {"-isystem", *folder});
    } else if (const auto libraries = folder_in_option(option, "--library-path=")) {
      words.insert(words.end(), {"-L", *libraries, "-Xlinker", "-rpath=" + *libraries});
    } else if (option.starts_with("-D") || option.starts_with("--pre-include=")) {
      words.push_back(option);
    } else {
      for (const std::string_view word : split_trimmed(option, ' ')) words.emplace_back(word);
    }
  }
  for (auto word = words.begin(); word != words.end();) {
    const bool value_follows =
        (*word == "-o" || *word == "--output-file" || *word == "-rdc") && word + 1 != words.end();
    word = chooses_output(*word) ? words.erase(word, word + (value_follows ? 2 : 1)) : word + 1;
  }
  if (std::ranges::none_of(words, names_language_standard)) words.emplace_back("-std=c++17");
  words.insert(words.end(),
               {"-I.", "-Xptxas=-v", fmt::format("-gencode=arch=compute_{0},code=sm_{0}", target.name)});
  return words;
}

/// Only the accessors are exported, so that two candidates never share a function or a static variable. What
/// they do not use is dropped, such as the application's main and its calls into other files.
Words library_options(const std::filesystem::path& nvcc, const Words& options) {
  Words words{"-shared",
              "--keep",
              "-Xcompiler=-fPIC,-fvisibility=hidden,-ffunction-sections,-fdata-sections",
              "-Xlinker=--gc-sections,--version-script=warptune.map,--strip-all,--no-undefined",
              "-o",
              "warptune.so"};
  const bool chooses_runtime =
      std::ranges::any_of(options, [](const std::string& word) { return word.find("-cudart") < 2; });
  for (const char* name : {"lib64", "lib"}) {
    const std::filesystem::path folder = std::filesystem::canonical(nvcc).parent_path().parent_path() / name;
    words.insert(words.end(), {"-Xlinker", "-rpath=" + folder.string()});
    // Each copy of the static runtime would take keys of thread-local storage, of which a process has few.
    if (!chooses_runtime && exists(folder / "libcudart.so") &&
        std::ranges::count(words, "-cudart=shared") == 0)
      words.emplace_back("-cudart=shared");
  }
  return words;
}

std::string accessors(const Program& program) {
  std::string text;
  for (std::size_t i = 0; i < program.functions.size(); ++i) {
    text += fmt::format(
        "WARPTUNE_EXPORT const char* warptune_function_{}(void** warptune_arguments, void* warptune_stream) "
        "{{\n"
        "  return warptune_call(&{}, warptune_arguments, warptune_stream);\n}}\n",
        i, program.functions[i]);
  }
  for (std::size_t i = 0; i < program.kernels.size(); ++i)
    text += fmt::format(
        "WARPTUNE_EXPORT void* warptune_kernel_{}() {{ return warptune_find_kernel((const void*)&{}); }}\n",
        i, program.kernels[i]);
  for (std::size_t i = 0; i < program.symbols.size(); ++i) {
    text += fmt::format(
        "WARPTUNE_EXPORT void* warptune_symbol_{}(std::size_t* warptune_bytes) {{\n"
        "  return warptune_find_symbol((const void*)&{}, warptune_bytes);\n}}\n",
        i, program.symbols[i]);
  }
  return text;
}

/// Each expression initialises a variable, whose line in the PTX then has the expression's mangled name.
std::string name_variables(const Words& expressions) {
  std::string text;
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    text += fmt::format("__device__ const void* {}{}\n#ifdef __CUDA_ARCH__\n= (const void*){}{}\n#endif\n;\n",
                        name_prefix, i, expressions[i].starts_with('&') ? "" : "&", expressions[i]);
  }
  return text;
}

std::string mangled_name(std::string_view ptx, std::size_t index) {
  const std::string start = fmt::format(" {}{} = ", name_prefix, index);
  const std::size_t at = ptx.find(start);
  if (at == std::string_view::npos) return "";
  std::string_view name = ptx.substr(at + start.size());
  if (name.starts_with("generic(")) name.remove_prefix(name.find('(') + 1);
  return std::string(name.substr(0, name.find_first_of(");")));
}

/// A kernel whose address is taken would get more registers than it does in its project.
std::string without_name_variables(std::string_view ptx) {
  std::string kept;
  for (const std::string_view line : split_trimmed(ptx, '\n')) {
    if (line.find(name_prefix) == std::string_view::npos || !line.starts_with(".global"))
      kept.append(line).push_back('\n');
  }
  return kept;
}

Compiled nvcc_failure(const std::string& log, double timeout_s) {
  const auto says = [&](std::string_view words) { return log.find(words) != std::string::npos; };
  if (says("CPU time limit") || says("signal 24"))
    return {.log = fmt::format("the compiler did not finish within {:g} s (--compile-timeout)", timeout_s),
            .timed_out = true};
  Compiled failure{.log = errors_in(says("undefined reference")
                                        ? log.substr(log.rfind('\n', log.find("undefined reference")) + 1)
                                        : log)};
  if (says("undefined reference"))
    failure.log += "\nName the library that has it in the options, such as -lcublas";
  failure.inconclusive = failure.log.empty() || says("No such file or directory") || says("Killed") ||
                         says("died due to signal") || says("undefined reference") ||
                         says("cannot find -l") || blames_machine(failure.log, {});
  if (failure.log.empty()) failure.log = "nvcc failed without a message";
  return failure;
}

}  // namespace

Compiled compile_with_nvcc(const CompileRequest& request, const Target& target) {
  const Program& program = request.program;
  const std::optional<std::filesystem::path> nvcc = find_nvcc();
  if (!nvcc) {
    return {.log =
                "nvcc was not found, which a spec with \"compiler\": \"nvcc\" or with a host function needs. "
                "Install a CUDA toolkit and set CUDA_HOME",
            .inconclusive = true};
  }
  const bool is_library = !program.functions.empty();
  Words expressions = questions_about(program);
  if (!is_library) {
    expressions.insert(expressions.begin(), program.kernels.begin(), program.kernels.end());
    for (const std::string& symbol : program.symbols) expressions.push_back('&' + symbol);
  }
  const SourceText source = source_text(program);
  const NvccFolder folder(request.scratch_dir);
  for (const auto& [name, text] : source.headers) folder.write(name, text);
  folder.write("warptune.map", "{ global: warptune_*; local: *; };\n");
  folder.write("warptune.cu",
               fmt::format("{}{}\n#line 1 \"the spec's launches\"\n{}{}",
                           is_library ? embedded_header("warptune/host_functions.h") : "", source.text,
                           is_library ? accessors(program) : "", name_variables(expressions)));

  CompilerOutput output;
  const Words options = nvcc_options(target);
  const auto run = [&](const std::string& input, const Words& action) {
    Words command{*nvcc, input};
    for (const Words* more : {&options, &action}) command.insert(command.end(), more->begin(), more->end());
    return folder.run(command, request.timeout_s, output.log);
  };
  if (!run("warptune.cu", is_library ? library_options(*nvcc, options) : Words{"-ptx", "-o", "warptune.ptx"}))
    return nvcc_failure(output.log, request.timeout_s);
  output.ptx = folder.read("warptune.ptx");
  if (!is_library) {
    folder.write("warptune.ptx", without_name_variables(output.ptx));
    if (!run("warptune.ptx", {"-cubin", "-o", "warptune.cubin"}))
      return nvcc_failure(output.log, request.timeout_s);
  }
  output.code = folder.read(is_library ? "warptune.so" : "warptune.cubin");
  output.lowered = [&](const std::string& expression) {
    return mangled_name(output.ptx, std::ranges::find(expressions, expression) - expressions.begin());
  };
  return image_from(output, program);
}

}  // namespace warptune
