#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "db/model/problem.hpp"

namespace warptune::reports {

std::string times(double ratio);              ///< "1.57×", "12.3×", "140×"
std::string percent(double fraction);         ///< "0.4%", "3.1%", "57%"
std::string signed_percent(double fraction);  ///< "+3.1%", "−0.4%"
std::string margin(double ratio);             ///< "1.57×", and "2.1%" where a factor would say little
std::string longer_than(double fraction);     ///< "25% longer than", "2.40× as long as"
std::string grouped(std::size_t number);      ///< "4,362"
std::string counted(std::size_t number, std::string_view noun);  ///< "1 run", "4,362 runs"
std::string rate(double gigabytes_per_s);                        ///< "2,895", "41.7"
std::string listed(std::span<const std::string> items);          ///< "a, b and c"

/// These return a size's values, such as "8192 × 4096, f32", and their names, such as "rows × cols, type".
std::string size_values(const Problem& problem);
std::string size_names(const Problem& problem);

/// Cuts a long text between two UTF-8 characters and adds an ellipsis.
std::string shortened(std::string_view text, std::size_t max_bytes);

}  // namespace warptune::reports
