#pragma once

#include <string>

namespace warptune {

/// Converts ASCII letters to lower case, and leaves all other bytes as they are in every locale.
inline std::string lower_case(std::string text) {
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return text;
}

}  // namespace warptune
