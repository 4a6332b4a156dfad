#include "tuner/compile/nvrtc/nvrtc_compile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/embedded_file.hpp"
#include "db/base/hash.hpp"
#include "db/base/words.hpp"

#include "tuner/compile/nvrtc/compiler_output.hpp"
#include "tuner/compile/nvrtc/source_text.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

std::span<const EmbeddedFile> standard_headers();

namespace {

/// Raise this with any change that can give a program another image, so that cached images are not used.
constexpr int compile_revision = 2;

/// Returns the program's files, and stand-ins for the host headers that kernels include from habit.
std::map<std::string, std::string> headers_for(const Program& program) {
  std::map<std::string, std::string> headers = program.files;
  headers.erase(program.source);
  for (const auto& [name, text] : standard_headers()) {
    headers.emplace(name, text);
    headers.emplace(fmt::format("c{}", name.substr(0, name.size() - 2)),
                    fmt::format("#include <{}>\n", name));
  }
  for (const char* built_in : {"assert.h", "cassert", "stdio.h", "cstdio", "stdlib.h", "cstdlib", "string.h",
                               "cstring", "cuda.h", "cuda_runtime.h", "device_launch_parameters.h"}) {
    headers.emplace(built_in, "");
  }
  for (const char* name : {"array", "limits", "type_traits", "utility"}) {
    headers.emplace(
        name, fmt::format("#include <cuda/std/{}>\nnamespace std {{ using namespace cuda::std; }}\n", name));
  }
  return headers;
}

std::vector<std::string> options_for(const Nvrtc& nvrtc, const Program& program, const std::string& pch_dir) {
  const auto given = [&](std::string_view name) {
    return std::any_of(program.options.begin(), program.options.end(),
                       [&](const std::string& option) { return option.find(name) != std::string::npos; });
  };
  std::vector<std::string> options = program.options;
  options.emplace_back("-Xptxas=-v");
  if (!given("-arch") && !given("--gpu-architecture"))
    options.push_back(fmt::format("-arch=sm_{}", program.arch));
  if (!given("-std")) options.emplace_back("-std=c++17");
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

std::string signature_expression(const std::string& kernel) {
  return fmt::format("{}<decltype({})>", signature_template, kernel);
}

class NvrtcProgram {
 public:
  NvrtcProgram(const Nvrtc& nvrtc, const Program& program, const std::string& text) : nvrtc_(nvrtc) {
    const std::map<std::string, std::string> headers = headers_for(program);
    std::vector<const char*> names, texts;
    for (const auto& [name, contents] : headers) {
      names.push_back(name.c_str());
      texts.push_back(contents.c_str());
    }
    const nvrtcResult result =
        nvrtc.nvrtcCreateProgram(&handle_, text.c_str(), program.source.c_str(),
                                 static_cast<int>(names.size()), texts.data(), names.data());
    if (result != NVRTC_SUCCESS) throw Error(nvrtc.nvrtcGetErrorString(result));
    for (const std::string& kernel : program.kernels) nvrtc.nvrtcAddNameExpression(handle_, kernel.c_str());
    for (const std::string& symbol : program.symbols)
      nvrtc.nvrtcAddNameExpression(handle_, ('&' + symbol).c_str());
  }
  ~NvrtcProgram() { nvrtc_.nvrtcDestroyProgram(&handle_); }
  NvrtcProgram(const NvrtcProgram&) = delete;
  NvrtcProgram& operator=(const NvrtcProgram&) = delete;

  void ask_for_signature(const std::string& kernel) {
    nvrtc_.nvrtcAddNameExpression(handle_, signature_expression(kernel).c_str());
  }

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

Compiled image_of(const NvrtcProgram& compiled, const Program& program) {
  Image image;
  image.cubin = compiled.cubin();
  if (image.cubin.empty())
    return {std::nullopt, "these options give no machine code; leave out -arch and -dlto"};
  const std::string log = compiled.log();
  const std::string ptx = compiled.ptx();
  for (const std::string& kernel : program.kernels) {
    const std::string lowered = compiled.lowered(kernel);
    const auto arguments = argument_bytes(ptx, lowered);
    if (!arguments)
      return {std::nullopt, fmt::format("{}: {} is not a __global__ function", program.source, kernel)};
    std::vector<std::string> types = argument_types(compiled.lowered(signature_expression(kernel)));
    if (types.size() != arguments->size()) types.clear();
    image.kernels[kernel] = {lowered, *arguments, std::move(types), reported_resources(log, lowered)};
  }
  for (const std::string& symbol : program.symbols) image.symbols[symbol] = compiled.lowered('&' + symbol);
  return {std::move(image), ""};
}

/// Returns the message of a failed compile. NVRTC reports a wrong name as an error in a file of its own
/// making, which the user has never seen.
std::string failure_message(const Program& program, std::string_view log) {
  std::string errors = errors_in(log);
  const std::size_t name_error = errors.find("__nv_name_map(");
  if (name_error == std::string::npos) return errors;
  if (name_error != 0) return std::string(trimmed(errors.substr(0, name_error)));
  const std::size_t start = errors.find(' ') + 1;
  std::vector<std::string> names = program.kernels;
  names.insert(names.end(), program.symbols.begin(), program.symbols.end());
  return fmt::format(
      "{}: {}\nThe spec asks for {}. It must name __global__ functions and device variables "
      "of this file, each with its namespace and template arguments",
      program.source, errors.substr(start, errors.find('\n') - start), joined(names));
}

Compiled compile_text(const Nvrtc& nvrtc, const Program& program, const std::string& text,
                      const std::string& pch_dir, bool with_signatures = true) {
  NvrtcProgram compiled(nvrtc, program, text);
  if (with_signatures) {
    for (const std::string& kernel : program.kernels) compiled.ask_for_signature(kernel);
  }
  const nvrtcResult result = compiled.compile(options_for(nvrtc, program, pch_dir));
  if (result == NVRTC_SUCCESS) return image_of(compiled, program);
  // This ends the helper, so that the next compile gets a process with all its memory.
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) throw Error("NVRTC ran out of memory");

  const std::string log = compiled.log();
  // Asking for the signatures must neither fail a good program nor add to the errors of a bad one.
  if (with_signatures && log.find(signature_template) != std::string::npos)
    return compile_text(nvrtc, program, text, pch_dir, false);
  Compiled failure{.log = failure_message(program, log)};
  const bool refused = result == NVRTC_ERROR_COMPILATION || result == NVRTC_ERROR_INVALID_OPTION;
  failure.inconclusive = !refused || failure.log.empty() || blames_machine(failure.log, nvrtc.include_dirs);
  if (failure.log.empty()) failure.log = nvrtc.nvrtcGetErrorString(result);
  return failure;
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

  for (const EmbeddedFile& header : standard_headers()) identity += header.text;
  info.identity = hash_text(identity);
  int count = 0;
  nvrtc.nvrtcGetNumSupportedArchs(&count);
  info.archs.resize(count);
  nvrtc.nvrtcGetSupportedArchs(info.archs.data());
  return info;
}

Compiled compile_program(const Nvrtc& nvrtc, const CompileRequest& request) {
  const double start_s = steady_s();
  const SourceText source = source_text(request.program);
  const std::string pch_dir = source.precompilable ? request.scratch_dir : "";
  Compiled compiled = compile_text(nvrtc, request.program, source.text, pch_dir);
  // The cause may be a precompiled header that is damaged or does not fit on the disk.
  if (compiled.inconclusive && !pch_dir.empty())
    compiled = compile_text(nvrtc, request.program, source.text, "");
  compiled.compile_ms = (steady_s() - start_s) * 1e3;
  return compiled;
}

}  // namespace warptune
