#include "db/model/gpu_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "db/base/error.hpp"
#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"

namespace warptune {
namespace {

/// Returns the length in bytes of the separator that `text` starts with, or zero.
std::size_t separator_length(std::string_view text) {
  if (std::string_view("-_.,:/()'\"").find(text.front()) != std::string_view::npos) return 1;
  for (const std::string_view dash : {"\u2010", "\u2011", "\u2013", "\u2014", "\u2212"}) {
    if (text.starts_with(dash)) return dash.size();
  }
  return leading_blank_length(text);
}

/// "A100-PCIE" becomes " a100 pcie ", so that a search for one such text in another finds whole words.
std::string spaced_words(std::string_view name) {
  std::string words = " ";
  while (!name.empty()) {
    const std::size_t separator = separator_length(name);
    if (separator == 0 || words.back() != ' ') words += separator == 0 ? name.front() : ' ';
    name.remove_prefix(std::max<std::size_t>(separator, 1));
  }
  return lower_case(words.back() == ' ' ? words : words + ' ');
}

/// Returns how well `letters` fit the spaced words from `start` on. The spaces between them are skipped.
NameFit fit_at(std::string_view words, std::size_t start, std::string_view letters) {
  std::size_t end = start;
  for (const char letter : letters) {
    if (words[end] == ' ') ++end;
    if (end == words.size() || words[end] != letter) return NameFit::None;
    ++end;
  }
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto cuts_number = [&](std::size_t at) { return is_digit(words[at - 1]) && is_digit(words[at]); };
  if (cuts_number(start) || cuts_number(end)) return NameFit::None;
  return words[start - 1] == ' ' && words[end] == ' ' ? NameFit::Words : NameFit::Part;
}

// The first entry that occurs in a name decides, so a family comes before the model numbers that it reuses.
constexpr auto models = std::to_array<std::pair<std::string_view, int>>(
    {{" ada ", 89},   {" rtx pro ", 120}, {" quadro rtx ", 75}, {" titan rtx ", 75}, {" rtx a", 86},
     {" rtx 20", 75}, {" gtx 16", 75},    {" rtx 30", 86},      {" rtx 40", 89},     {" rtx 50", 120},
     {" v100", 70},   {" t4 ", 75},       {" a100 ", 80},       {" a800 ", 80},      {" a30 ", 80},
     {" a10 ", 86},   {" a10g ", 86},     {" a40 ", 86},        {" a4000 ", 86},     {" a5000 ", 86},
     {" a6000 ", 86}, {" l4 ", 89},       {" l40", 89},         {" h100 ", 90},      {" h200 ", 90},
     {" h800 ", 90},  {" h20 ", 90},      {" gh200 ", 90},      {" b200 ", 100},     {" gb200 ", 100},
     {" b300 ", 103}, {" gb300 ", 103}});

}  // namespace

std::string folded_gpu_name(std::string_view name) {
  std::string letters = spaced_words(name);
  std::erase(letters, ' ');
  return letters;
}

NameFit name_fit(std::string_view name, std::string_view text) {
  const std::string letters = folded_gpu_name(text);
  if (letters == folded_gpu_name(name)) return NameFit::Name;
  const std::string words = spaced_words(name);
  NameFit best = NameFit::None;
  for (std::size_t start = 1; start < words.size() && !letters.empty(); ++start) {
    if (words[start] == letters.front()) best = std::max(best, fit_at(words, start, letters));
  }
  return best;
}

std::optional<Gpu> gpu_with_name(std::string_view name, std::span<const Gpu> known) {
  const std::string letters = folded_gpu_name(name);
  const auto rank = [&](const Gpu& gpu) { return std::pair(gpu.sm_count, gpu.name == name); };
  const Gpu* found = nullptr;
  for (const Gpu& gpu : known) {
    const bool same = gpu.name == name || folded_gpu_name(gpu.name) == letters;
    if (same && (found == nullptr || rank(gpu) > rank(*found))) found = &gpu;
  }
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::optional<Gpu> gpu_with_words(std::string_view words, std::span<const Gpu> known) {
  const std::string wanted = folded_gpu_name(words);
  const bool complete = wanted.starts_with("nvidia");
  std::vector<Gpu> found;
  for (const Gpu& gpu : known) {
    const std::string name = folded_gpu_name(gpu.name);
    if (name == wanted || name == "nvidia" + wanted || "nvidia" + name == wanted) {
      return gpu_with_name(gpu.name, known);
    }
    if (!complete && name_fit(gpu.name, words) == NameFit::Words) found.push_back(gpu);
  }
  if (found.empty()) return std::nullopt;
  const auto is_another = [&](const Gpu& gpu) { return name_fit(gpu.name, found[0].name) != NameFit::Name; };
  if (std::ranges::any_of(found, is_another)) {
    throw InputError(fmt::format("'{}' could be any of these GPUs: {}", words, names_text(found)));
  }
  return gpu_with_name(found.front().name, found);
}

std::optional<int> parse_arch(std::string_view text) {
  std::string digits = lower_case(std::string(trimmed(text)));
  for (const std::string_view prefix : {"sm", "compute", "cc"}) {
    if (!digits.starts_with(prefix)) continue;
    digits.erase(0, prefix.size());
    if (!digits.empty()) digits.erase(0, separator_length(digits));
  }
  // sm_90a and sm_100f add instructions to an architecture, and are the same GPUs.
  if (digits.ends_with('a') || digits.ends_with('f')) digits.pop_back();
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  int arch = 0;
  const char* last = digits.data() + digits.size();
  const bool is_number = std::from_chars(digits.data(), last, arch).ptr == last;
  return is_number && arch >= 10 && arch < 1000 ? std::optional(arch) : std::nullopt;
}

int arch_from_name(std::string_view name) {
  // A bare number could be a model's, so only a prefix makes a name an architecture.
  const std::string words = spaced_words(name);
  if (words.starts_with(" sm") || words.starts_with(" compute")) {
    if (const std::optional<int> arch = parse_arch(name)) return *arch;
  }
  for (const auto& [model, arch] : models) {
    const bool unspaced =
        model.starts_with(" rtx ") && words.find(" rtx" + std::string(model.substr(5))) != std::string::npos;
    if (unspaced || words.find(model) != std::string::npos) return arch;
  }
  return 0;
}

std::string names_text(std::span<const Gpu> gpus) {
  std::vector<std::string> names;
  for (const Gpu& gpu : gpus) names.push_back(gpu.name);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return joined(names);
}

}  // namespace warptune
