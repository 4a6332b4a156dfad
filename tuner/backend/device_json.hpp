#pragma once

#include "db/json/json_text.hpp"
#include "tuner/worker/device.hpp"

namespace warptune {

/// Describes a GPU, for `warptune devices` and for the result of the tuning library.
JsonText device_json(const DeviceInfo& device);

}  // namespace warptune
