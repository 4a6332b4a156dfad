#pragma once

#include <string>

namespace warptune {

std::string format_time(double us);      ///< "7.04 µs", "45.12 µs", "1.250 ms"
std::string format_bytes(double bytes);  ///< "64.0 MiB"
std::string format_gbps(double gbps);    ///< "2.731", "3064", "27730"

}  // namespace warptune
