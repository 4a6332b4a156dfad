#include "tuner/capture/capture_record.hpp"

#include <cxxabi.h>

#include <fstream>
#include <memory>
#include <utility>

#include "db/base/error.hpp"
#include "db/base/words.hpp"

namespace warptune {
namespace {

/// Removes the bracket that ends `text`, with its contents, and returns what stood between its commas.
std::vector<std::string> take_last_brackets(std::string_view& text) {
  std::vector<std::string> items;
  int depth = 0;
  for (std::size_t at = text.size(), end = at - 1; at-- > 0;) {
    depth += std::string_view(">)]}").find(text[at]) != std::string_view::npos ? 1 : 0;
    depth -= std::string_view("<([{").find(text[at]) != std::string_view::npos ? 1 : 0;
    if (depth > 1 || (depth == 1 && text[at] != ',')) continue;
    items.emplace(items.begin(), trimmed(text.substr(at + 1, std::exchange(end, at) - at - 1)));
    if (depth == 1) continue;
    text = text.substr(0, at);
    break;
  }
  return items;
}

}  // namespace

KernelName parse_kernel_name(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  std::string_view text = demangled != nullptr ? demangled.get() : name.c_str();
  if (text.ends_with(')')) take_last_brackets(text);
  if (text.starts_with("void ")) text.remove_prefix(std::size("void"));
  KernelName parts{std::string(text)};
  if (text.ends_with('>')) parts.template_arguments = take_last_brackets(text);
  parts.plain = text.substr(text.rfind(':') + 1);
  return parts;
}

std::string read_bytes(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw Error("cannot read " + file.string());
  return {std::istreambuf_iterator(stream), {}};
}

void write_bytes(const std::filesystem::path& file, std::string_view bytes) {
  std::ofstream stream(file, std::ios::binary);
  if (!stream.write(bytes.data(), std::ssize(bytes)).flush()) throw Error("cannot write " + file.string());
}

}  // namespace warptune
