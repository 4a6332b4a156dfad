#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "db/model/gpu.hpp"

namespace warptune {

/// Returns the GPU with this name, ignoring case. Among several, such as MIG slices of one card, it returns
/// the one with the most SMs.
std::optional<Gpu> gpu_with_name(std::string_view name, std::span<const Gpu> known);

/// Returns the GPU whose name has these whole words, such as "H100". Throws InputError if several names do. A
/// name that starts with "NVIDIA" must be complete, so that "NVIDIA H200" does not select "NVIDIA H200 NVL".
std::optional<Gpu> gpu_with_words(std::string_view words, std::span<const Gpu> known);

/// Returns whether a name has these whole words in a row, ignoring case.
bool has_words(std::string_view name, std::string_view words);

/// Returns the architecture that a name such as "Tesla T4" or "sm_90" implies, or zero if it is unknown.
int arch_from_name(std::string_view name);

/// Returns the distinct names as a list for a message.
std::string names_text(std::span<const Gpu> gpus);

}  // namespace warptune
