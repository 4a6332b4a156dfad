// NVRTC declares this itself, outside std.
#pragma once
#include <stddef.h>
namespace std {
using ::printf;
}  // namespace std
