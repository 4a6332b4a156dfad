#pragma once

#include <string>

namespace warptune {

std::string format_time(double us);      ///< Returns text such as "45.12 µs" or "1.250 ms".
std::string format_bytes(double bytes);  ///< Returns text such as "64.0 MiB".
std::string format_gbps(double gbps);    ///< Returns text such as "2.731" or "3064".

}  // namespace warptune
