#include "tuner/compile/nvrtc/nvrtc_compile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/hash.hpp"
#include "db/base/words.hpp"
#include "tuner/compile/cuda_installations.hpp"
#include "tuner/compile/nvrtc/compiler_output.hpp"
#include "tuner/compile/nvrtc/embedded_headers.hpp"
#include "tuner/compile/nvrtc/nvcc_compile.hpp"
#include "tuner/compile/nvrtc/questions.hpp"
#include "tuner/compile/nvrtc/source_text.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {
namespace {

/// Raise this with any change that can give a program another image, so that cached images are not used.
constexpr int compile_revision = 3;

std::vector<std::string> options_for(const Nvrtc& nvrtc, const Program& program, const Target& target,
                                     const std::string& pch_dir) {
  std::vector<std::string> options;
  for (const std::string& option : target.other_options) {
    // A library is linked only with the spec's host functions, which nvcc compiles.
    if (option.starts_with("--library-path=") ||
        (option.starts_with("-l") && option != "-lineinfo" && !option.starts_with("-lto")))
      continue;
    const std::optional<std::string> folder = folder_in_option(option, "--system-include=");
    options.push_back(folder ? "-I" + *folder : option);
  }
  if (std::ranges::none_of(options, names_language_standard)) options.emplace_back("-std=c++17");
  options.insert(options.end(), {"-Xptxas=-v", "-arch=sm_" + target.name});
  for (const auto& folder : nvrtc.include_dirs) options.push_back("-I" + folder.string());
  if (nvrtc.version >= 1204 && !needs_whole_runtime(program)) options.emplace_back("--minimal");
  if (nvrtc.version >= 1209) {
    // NVRTC's own cache starts the driver, and a hit in it drops the resource report.
    options.emplace_back("--no-cache");
    options.emplace_back("-frandom-seed=1");
  }
  std::error_code error;
  if (nvrtc.version >= 1208 && !pch_dir.empty()) {
    std::filesystem::create_directory(pch_dir, error);
    if (!error) options.insert(options.end(), {"--pch", "--pch-dir=" + pch_dir});
  }
  return options;
}

class NvrtcProgram {
 public:
  NvrtcProgram(const Nvrtc& nvrtc, const Program& program, const SourceText& source) : nvrtc_(nvrtc) {
    std::map<std::string, std::string> headers = source.headers;
    headers.merge(nvrtc_headers(program));
    // NVRTC would take a name that starts with a dash for an option.
    const std::string file = (program.source.starts_with('-') ? "./" : "") + program.source;
    std::vector<const char*> names, texts;
    for (const auto& [name, contents] : headers) {
      names.push_back(name.c_str());
      texts.push_back(contents.c_str());
    }
    const nvrtcResult result =
        nvrtc.nvrtcCreateProgram(&handle_, source.text.c_str(), file.c_str(), static_cast<int>(names.size()),
                                 texts.data(), names.data());
    if (result != NVRTC_SUCCESS) throw Error(nvrtc.nvrtcGetErrorString(result));
    for (const std::string& kernel : program.kernels) nvrtc.nvrtcAddNameExpression(handle_, kernel.c_str());
    for (const std::string& symbol : program.symbols)
      nvrtc.nvrtcAddNameExpression(handle_, ('&' + symbol).c_str());
  }
  ~NvrtcProgram() { nvrtc_.nvrtcDestroyProgram(&handle_); }
  NvrtcProgram(const NvrtcProgram&) = delete;
  NvrtcProgram& operator=(const NvrtcProgram&) = delete;

  void ask(const std::string& question) { nvrtc_.nvrtcAddNameExpression(handle_, question.c_str()); }

  nvrtcResult compile(const std::vector<std::string>& options) {
    std::vector<const char*> words(options.size());
    std::transform(options.begin(), options.end(), words.begin(),
                   [](const std::string& word) { return word.c_str(); });
    return nvrtc_.nvrtcCompileProgram(handle_, static_cast<int>(words.size()), words.data());
  }

  std::string log() const {
    std::string text = output(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog);
    // NVRTC puts a NUL between the resource report and the errors of ptxas.
    std::erase(text, '\0');
    return text;
  }
  std::string ptx() const { return output(nvrtc_.nvrtcGetPTXSize, nvrtc_.nvrtcGetPTX); }
  std::string cubin() const { return output(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN); }

  std::string lowered(const std::string& expression) const {
    const char* name = nullptr;
    nvrtc_.nvrtcGetLoweredName(handle_, expression.c_str(), &name);
    return name != nullptr ? name : "";
  }

 private:
  std::string output(decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) const {
    std::size_t size = 0;
    get_size(handle_, &size);
    std::string bytes(size, '\0');
    if (size != 0) get(handle_, bytes.data());
    return bytes;
  }

  const Nvrtc& nvrtc_;
  nvrtcProgram handle_ = nullptr;
};

/// Returns whether NVRTC's first error is about code or headers that only a host compiler takes.
bool is_about_host_code(std::string_view errors) {
  const std::string_view first_line = errors.substr(0, errors.find('\n'));
  const auto says = [&](std::string_view words) { return first_line.find(words) != std::string_view::npos; };
  if (says("cannot open source file")) return errors.find("#include <") != std::string_view::npos;
  return says("execution space annotation") || says("memory space annotation") || says("host function") ||
         says("JIT mode") || says("identifier \"cuda") || says("identifier \"CU");
}

/// Returns the message of a failed compile. NVRTC reports a wrong name as an error in a file of its own
/// making, which the user has never seen.
std::string failure_message(const Program& program, std::string_view log) {
  std::string errors = errors_in(log);
  if (is_about_host_code(errors))
    return errors.substr(0, errors.find('\n')) +
           "\nNVRTC compiles only device code. If this is host code, give the spec \"compiler\": \"nvcc\"";
  const std::size_t name_error = errors.find("__nv_name_map(");
  if (name_error == std::string::npos) return errors;
  if (name_error != 0) return std::string(trimmed(errors.substr(0, name_error)));
  const std::size_t start = errors.find(' ') + 1;
  std::vector<std::string> names = program.kernels;
  names.insert(names.end(), program.symbols.begin(), program.symbols.end());
  return fmt::format(
      "{}: {}\nThe spec asks for {}. It must name __global__ functions and device variables "
      "of this file, each with its namespace and template arguments{}",
      program.source, errors.substr(start, errors.find('\n') - start), joined(names),
      program.symbols.empty()
          ? ""
          : R"(. Every candidate must declare each "symbol", even if it does not read it)");
}

Compiled compile_text(const Nvrtc& nvrtc, const Program& program, const Target& target,
                      const SourceText& source, const std::string& pch_dir, bool with_questions = true) {
  NvrtcProgram compiled(nvrtc, program, source);
  if (with_questions) {
    for (const std::string& question : questions_about(program)) compiled.ask(question);
  }
  const nvrtcResult result = compiled.compile(options_for(nvrtc, program, target, pch_dir));
  const auto lowered = [&](const std::string& expression) { return compiled.lowered(expression); };
  if (result == NVRTC_SUCCESS)
    return image_from({compiled.cubin(), compiled.ptx(), compiled.log(), lowered}, program);
  // This ends the helper, so that the next compile gets a process with all its memory.
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) throw Error("NVRTC ran out of memory");

  const std::string log = compiled.log();
  // The questions must neither fail a good program nor add to the errors of a bad one.
  if (with_questions && log.find(signature_template) != std::string::npos)
    return compile_text(nvrtc, program, target, source, pch_dir, false);
  Compiled failure{.log = failure_message(program, log)};
  const bool refused = result == NVRTC_ERROR_COMPILATION || result == NVRTC_ERROR_INVALID_OPTION;
  failure.inconclusive = !refused || failure.log.empty() || blames_machine(failure.log, nvrtc.include_dirs);
  if (failure.log.empty()) failure.log = nvrtc.nvrtcGetErrorString(result);
  return failure;
}

Compiled compile_for(const Target& target, const Nvrtc& nvrtc, const CompileRequest& request) {
  const Program& program = request.program;
  if (program.compiler == Compiler::Nvcc) return compile_with_nvcc(request, target);
  const SourceText source = source_text(program);
  const std::string pch_dir = source.precompilable ? request.scratch_dir : "";
  Compiled compiled = compile_text(nvrtc, program, target, source, pch_dir);
  // The cause may be a precompiled header that is damaged or does not fit on the disk.
  return compiled.inconclusive && !pch_dir.empty() ? compile_text(nvrtc, program, target, source, "")
                                                   : compiled;
}

}  // namespace

CompilerInfo describe_compiler(const Nvrtc& nvrtc) {
  CompilerInfo info;
  info.version = fmt::format("{}.{}", nvrtc.version / 100, nvrtc.version % 100);
  info.library = nvrtc.file;
  info.reason = nvrtc.reason;
  info.driver_mismatch = nvrtc.driver_mismatch;

  // NVRTC does not tell its patch level, but the file's size does.
  std::string identity = fmt::format("{} {} {}", compile_revision, info.version, file_size(nvrtc.file));
  for (const auto& folder : nvrtc.include_dirs) identity += info.include_dirs.emplace_back(folder);

  info.identity = hash_text(identity + all_embedded_headers());
  int count = 0;
  nvrtc.nvrtcGetNumSupportedArchs(&count);
  info.archs.resize(count);
  nvrtc.nvrtcGetSupportedArchs(info.archs.data());
  return info;
}

Compiled compile_program(const Nvrtc& nvrtc, const CompileRequest& request) {
  const double start_s = steady_s();
  Compiled compiled;
  try {
    Target target = choose_target(request.program);
    compiled = compile_for(target, nvrtc, request);
    if (!compiled.image && needs_specific_target(target, compiled.log)) {
      target.name += 'a';
      compiled = compile_for(target, nvrtc, request);
    }
    if (compiled.image) compiled.image->target = target.name;
  } catch (const InputError& error) {
    compiled.log = error.what();
  }
  compiled.compile_ms = (steady_s() - start_s) * 1e3;
  return compiled;
}

}  // namespace warptune
