#pragma once

#include "db/json/json_reader.hpp"
#include "db/json/json_text.hpp"
#include "db/model/records.hpp"

// A run's baselines have the same JSON in the database, in exports and in the output of commands.

namespace warptune {

inline JsonText baselines_json(const std::vector<BaselineTime>& baselines) {
  return JsonText::array(baselines, [](const BaselineTime& each) {
    return JsonText::object({{"name", each.name}, {"time_us", each.time_us}, {"winner_us", each.winner_us}});
  });
}

inline std::vector<BaselineTime> read_baselines(JsonReader& json) {
  return json.list([&](JsonReader&) {
    BaselineTime read;
    json.read_object({{"name", [&] { read.name = json.text(); }},
                      {"time_us", [&] { read.time_us = json.number(); }},
                      {"winner_us", [&] { read.winner_us = json.number(); }}});
    if (!Timing{read.time_us}.valid() || !Timing{read.winner_us}.valid())
      json.refuse("a baseline needs two times above zero");
    return read;
  });
}

}  // namespace warptune
