#pragma once

#include <cmath>

#include "db/json/json_reader.hpp"
#include "db/json/json_text.hpp"
#include "db/model/records.hpp"

// A run's profiles have the same JSON in the database and in exports.

namespace warptune {

inline JsonText profiles_json(const std::vector<Profile>& profiles) {
  return JsonText::array(profiles, [](const Profile& each) {
    return JsonText::object({{"config", JsonText::raw(to_json(each.config))},
                             {"counters", JsonText::object(each.counters, std::identity{})}});
  });
}

inline std::vector<Profile> read_profiles(JsonReader& json) {
  return json.list([&](JsonReader&) {
    Profile read;
    const auto read_config = [&] {
      for (json.enter_object(); json.next_key();) read.config.set(json.key(), json.value());
    };
    const auto read_counters = [&] {
      for (json.enter_object(); json.next_key();) {
        double& value = read.counters[std::string(json.key())];
        value = json.number();
        if (!std::isfinite(value) || value < 0) json.refuse("a counter must be a number of at least zero");
      }
    };
    json.read_object({{"config", read_config}, {"counters", read_counters}});
    return read;
  });
}

}  // namespace warptune
