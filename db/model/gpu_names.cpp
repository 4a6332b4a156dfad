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

/// "A100-PCIE" becomes " a100 pcie ", so that a search for one such text in another finds whole words.
std::string spaced_words(std::string_view name) {
  std::string words = " ";
  for (const char c : lower_case(std::string(name))) {
    if (c != ' ' && c != '-' && c != '_') {
      words += c;
    } else if (words.back() != ' ') {
      words += ' ';
    }
  }
  return words.back() == ' ' ? words : words + ' ';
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

std::optional<Gpu> gpu_with_name(std::string_view name, std::span<const Gpu> known) {
  const Gpu* found = nullptr;
  for (const Gpu& gpu : known) {
    const bool same = gpu.name.size() == name.size() && lower_case(gpu.name) == lower_case(std::string(name));
    if (same && (found == nullptr || gpu.sm_count > found->sm_count)) found = &gpu;
  }
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::optional<Gpu> gpu_with_words(std::string_view words, std::span<const Gpu> known) {
  const std::string wanted = spaced_words(words);
  const bool complete = wanted.starts_with(" nvidia ");
  std::vector<Gpu> found;
  for (const Gpu& gpu : known) {
    const std::string name = spaced_words(gpu.name);
    if (name == wanted || name == " nvidia" + wanted || " nvidia" + name == wanted) {
      return gpu_with_name(gpu.name, known);
    }
    if (!complete && name.find(wanted) != std::string::npos) found.push_back(gpu);
  }
  if (found.empty()) return std::nullopt;
  if (std::ranges::any_of(found, [&](const Gpu& gpu) { return gpu.name != found.front().name; })) {
    throw InputError(fmt::format("'{}' could be any of these GPUs: {}", words, names_text(found)));
  }
  return gpu_with_name(found.front().name, found);
}

bool has_words(std::string_view name, std::string_view words) {
  return spaced_words(name).find(spaced_words(words)) != std::string::npos;
}

int arch_from_name(std::string_view name) {
  const std::string words = spaced_words(name);
  if (int arch = 0; words.starts_with(" sm ")) {
    std::from_chars(words.data() + 4, words.data() + words.size(), arch);
    return arch;
  }
  for (const auto& [model, arch] : models) {
    if (words.find(model) != std::string::npos) return arch;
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
