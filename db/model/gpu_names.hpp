#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "db/model/gpu.hpp"

namespace warptune {

/// The GPU with this name, in any case. Of several, such as slices of one card, the one with the most SMs.
std::optional<Gpu> gpu_with_name(std::string_view name, std::span<const Gpu> known);

/// The GPU whose name has these whole words, as in "H100". Throws InputError if several names do. A name that
/// starts with "NVIDIA" is complete, so that "NVIDIA H200" is not taken for "NVIDIA H200 NVL".
std::optional<Gpu> gpu_with_words(std::string_view words, std::span<const Gpu> known);

/// Whether a name has these whole words in a row, in any case.
bool has_words(std::string_view name, std::string_view words);

/// The architecture that a name such as "Tesla T4" or "sm_90" tells. Zero if it tells none.
int arch_from_name(std::string_view name);

/// The names, each once, for a message.
std::string names_text(std::span<const Gpu> gpus);

}  // namespace warptune
