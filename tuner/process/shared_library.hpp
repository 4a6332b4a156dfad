#pragma once

#include <dlfcn.h>

#include <string>

#include "db/base/error.hpp"

/// Expands to the name that a header's macros turn `function` into, such as "cuMemAlloc_v2".
#define WARPTUNE_SYMBOL_NAME(function) WARPTUNE_SYMBOL_TEXT(function)
#define WARPTUNE_SYMBOL_TEXT(function) #function

namespace warptune {

/// Returns a function of a library that dlopen loaded. Throws Error if it is missing. `what` names the
/// library.
template <class Pointer>
Pointer library_function(void* library, const char* name, const char* what) {
  void* address = dlsym(library, name);
  if (address == nullptr) throw Error(std::string(what) + " is too old: it lacks " + name);
  return reinterpret_cast<Pointer>(address);
}

}  // namespace warptune
