#include "tuner/compile/cache_key.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "db/base/hash.hpp"
#include "db/base/locations.hpp"
#include "db/base/words.hpp"
#include "tuner/compile/cuda_installations.hpp"
#include "tuner/process/child_process.hpp"

namespace warptune {

namespace fs = std::filesystem;

namespace {

struct CompilerRecord {
  CompilerInfo compiler;
  std::string library_hash;  ///< Covers a library that the loader found in one of its own folders.
};

/// Returns false only if each occurrence of "include" in the text is followed by one of the program's files.
bool may_include_others(std::string_view text, const Program& program) {
  constexpr std::string_view word = "include";
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t open = text.find_first_not_of(" \t", at + word.size());
    if (open == std::string_view::npos || text[open] != '"') return true;
    const std::size_t close = text.find('"', open + 1);
    if (!program.files.contains(std::string(text.substr(open + 1, close - open - 1)))) return true;
  }
  return false;
}

bool may_read_cuda_headers(const Program& program) {
  const auto in_text = [&](const std::string& text) { return may_include_others(text, program); };
  return std::ranges::any_of(program.options, in_text) ||
         std::ranges::any_of(program.files, [&](const auto& file) { return in_text(file.second); });
}

/// Returns a hash of what only some programs depend on: nvcc with its settings, and the folders of libraries.
std::string other_tools_hash(const Program& program) {
  std::vector<std::string> paths;
  std::string settings;
  for (const std::string& option : program.options) {
    if (auto folder = folder_in_option(option, "--system-include=")) paths.push_back(std::move(*folder));
    settings += folder_in_option(option, "--library-path=").value_or("");
  }
  if (program.compiler == Compiler::Nvcc) {
    if (const std::optional<fs::path> nvcc = find_nvcc()) paths.push_back(*nvcc);
    for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH"})
      settings += '\n' + environment_variable(variable).value_or("");
  }
  return paths.empty() ? settings : settings + hash_of_files(paths);
}

/// Returns the files that decide which NVRTC a helper loads, in the order in which they count.
std::vector<fs::path> deciding_files() {
  std::vector<fs::path> files{helper_program("warptune-compiler", "WARPTUNE_COMPILER"), "/etc/ld.so.cache"};
  std::vector<fs::path> libraries;
  if (const auto named = environment_variable("WARPTUNE_NVRTC")) {
    libraries.emplace_back(*named);
  } else {
    for (const auto& [file, reason] : nvrtc_files()) libraries.push_back(file);
  }
  const std::string loader_path = environment_variable("LD_LIBRARY_PATH").value_or("");
  for (const fs::path& library : libraries) {
    files.push_back(library);
    if (library.has_parent_path()) continue;
    for (const fs::path folder : split_trimmed(loader_path, ':')) files.push_back(folder / library);
  }
  return files;
}

std::string machine_key() {
  std::vector<std::string> existing;
  for (const fs::path& file : deciding_files()) {
    std::error_code error;
    if (fs::exists(file, error)) existing.push_back(fs::canonical(file, error));
  }
  std::string facts =
      fmt::format("{} {} {}", driver_cuda_version().value_or(0), joined(existing), hash_of_files(existing));
  for (const char* variable : {"WARPTUNE_NVRTC", "LD_LIBRARY_PATH", "LD_PRELOAD"})
    facts += '\n' + environment_variable(variable).value_or("");
  return hash_text(facts);
}

std::string library_hash(const CompilerInfo& compiler) { return hash_of_files({&compiler.library, 1}); }

}  // namespace

CacheKeys::CacheKeys(const CompilerInfo& compiler)
    : identity_(compiler.identity),
      headers_hash_(std::async(std::launch::deferred,
                               [folders = compiler.include_dirs] { return hash_of_files(folders); })) {}

std::string CacheKeys::of(const Program& program) const {
  // Listing a toolkit's headers takes longer than all the rest of a cache hit.
  return hash_text(identity_ + (may_read_cuda_headers(program) ? headers_hash_.get() : "") +
                   other_tools_hash(program) + hash_text(encode(program)));
}

RememberedCompiler::RememberedCompiler(CompileCache cache) : cache_(std::move(cache)) {
  // A program that replaces the helper may choose its NVRTC in any way.
  if (!cache_.folder().empty() && !environment_variable("WARPTUNE_COMPILER")) key_ = machine_key();
}

std::optional<Image> RememberedCompiler::cached_image(const Program& program) const {
  const auto record = key_ ? find_entry<CompilerRecord>(cache_, *key_) : std::nullopt;
  if (!record || !record->compiler.driver_mismatch.empty() ||
      record->library_hash != library_hash(record->compiler))
    return std::nullopt;
  auto compiled = find_entry<Compiled>(cache_, CacheKeys(record->compiler).of(program));
  return compiled ? std::move(compiled->image) : std::nullopt;
}

void RememberedCompiler::remember(const CompilerInfo& compiler) const {
  if (key_) cache_.keep(*key_, encode(CompilerRecord{compiler, library_hash(compiler)}));
}

}  // namespace warptune
