#include "tuner/compile/nvrtc/nvrtc_compile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/embedded_file.hpp"
#include "db/base/hash.hpp"
#include "tuner/compile/nvrtc/compiler_output.hpp"
#include "tuner/compile/nvrtc/source_text.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

std::span<const EmbeddedFile> standard_headers();

namespace {

/// Raise this with any change that can give a program another image, so that cached images are not used.
constexpr int compile_revision = 1;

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

std::vector<std::string> options_for(const Nvrtc& nvrtc, const CompileRequest& request, bool precompilable) {
  const Program& program = request.program;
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
  if (nvrtc.version >= 1208 && precompilable && !request.scratch_dir.empty()) {
    std::filesystem::create_directory(request.scratch_dir, error);
    if (!error) options.insert(options.end(), {"--pch", "--pch-dir=" + request.scratch_dir});
  }
  return options;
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

  nvrtcResult compile(const std::vector<std::string>& options) {
    std::vector<const char*> words(options.size());
    std::transform(options.begin(), options.end(), words.begin(),
                   [](const std::string& word) { return word.c_str(); });
    return nvrtc_.nvrtcCompileProgram(handle_, static_cast<int>(words.size()), words.data());
  }

  std::string log() const {
    return without_null(output(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog));
  }
  std::string ptx() const { return output(nvrtc_.nvrtcGetPTXSize, nvrtc_.nvrtcGetPTX); }
  std::string cubin() const { return output(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN); }

  std::string lowered(const std::string& expression) const {
    const char* name = nullptr;
    nvrtc_.nvrtcGetLoweredName(handle_, expression.c_str(), &name);
    return name != nullptr ? name : "";
  }

 private:
  static std::string without_null(const std::string& text) { return text.substr(0, text.find('\0')); }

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
    image.kernels[kernel] = {lowered, *arguments, reported_resources(log, lowered)};
  }
  for (const std::string& symbol : program.symbols) image.symbols[symbol] = compiled.lowered('&' + symbol);
  return {std::move(image), ""};
}

}  // namespace

CompilerInfo describe_compiler(const Nvrtc& nvrtc) {
  CompilerInfo info;
  info.version = fmt::format("{}.{}", nvrtc.version / 100, nvrtc.version % 100);
  // NVRTC does not tell its patch level, but the file's size does.
  std::string identity = fmt::format("{} {} {}", compile_revision, info.version, file_size(nvrtc.file));
  for (const auto& folder : nvrtc.include_dirs) identity += folder.string();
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
  NvrtcProgram program(nvrtc, request.program, source.text);
  const nvrtcResult result = program.compile(options_for(nvrtc, request, source.precompilable));
  // Running out of memory says nothing about the program, so it must not be cached as the program's failure.
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) throw Error("NVRTC ran out of memory");

  Compiled compiled = result == NVRTC_SUCCESS ? image_of(program, request.program)
                                              : Compiled{std::nullopt, errors_in(program.log())};
  if (!compiled.image && compiled.log.empty()) compiled.log = nvrtc.nvrtcGetErrorString(result);
  compiled.compile_ms = (steady_s() - start_s) * 1e3;
  return compiled;
}

}  // namespace warptune
