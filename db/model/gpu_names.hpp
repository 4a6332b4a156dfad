#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "db/model/gpu.hpp"

namespace warptune {

// Every command and library reads a GPU's name through these functions. They ignore the case of letters, and
// the separators between words: blanks, dashes, underscores and other punctuation.

/// How well some text fits a GPU's name, worst first. For "NVIDIA H100 PCIe", "H10" is None because it cuts a
/// number, "pci" is Part, "h100-pcie" is Words and "nvidia_h100_pcie" is Name.
enum class NameFit { None, Part, Words, Name };

NameFit name_fit(std::string_view name, std::string_view text);

/// Returns a text that is equal for two spellings of one name.
std::string folded_gpu_name(std::string_view name);

/// Returns the GPU with this name. Among several, such as MIG slices of one card, it returns
/// the one with the most SMs.
std::optional<Gpu> gpu_with_name(std::string_view name, std::span<const Gpu> known);

/// Returns the GPU whose name has these whole words, such as "H100". Throws InputError if several names do. A
/// name that starts with "NVIDIA" must be complete, so that "NVIDIA H200" does not select "NVIDIA H200 NVL".
std::optional<Gpu> gpu_with_words(std::string_view words, std::span<const Gpu> known);

/// Reads an architecture such as "sm_90", "SM90", "sm_90a", "compute_90", "9.0" or "90" as 90.
std::optional<int> parse_arch(std::string_view text);

/// Returns the architecture that a name such as "Tesla T4" or "sm_90" implies, or zero if it is unknown.
int arch_from_name(std::string_view name);

/// Returns the distinct names as a list for a message.
std::string names_text(std::span<const Gpu> gpus);

}  // namespace warptune
