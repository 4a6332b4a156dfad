#pragma once

#include "db/json/json_reader.hpp"
#include "db/json/json_text.hpp"
#include "db/model/portfolio.hpp"

// A portfolio has the same JSON in the database, in exports and in the output of commands.

namespace warptune {

JsonText portfolio_json(const Portfolio& portfolio);

/// Reads what portfolio_json wrote, and checks that lookup can follow it. Throws InputError.
Portfolio read_portfolio(JsonReader& json);

}  // namespace warptune
