#include "reports/html/table_data.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "reports/analysis/failure_groups.hpp"

namespace warptune::reports {
namespace {

constexpr std::string_view code_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::int64_t no_value = -1;

using KeyOfRow = std::function<std::int64_t(std::size_t)>;
using ValueOfKey = std::function<JsonText(std::int64_t)>;

// Encodes one column. The keys determine how its rows sort, and the key no_value becomes null.
JsonText packed_column(
    const std::vector<std::size_t>& rows, const KeyOfRow& key_of,
    const ValueOfKey& value_of = [](std::int64_t key) { return key; }) {
  std::map<std::int64_t, std::size_t> positions;
  for (const std::size_t row : rows) positions.try_emplace(key_of(row));
  std::size_t next = 0;
  for (auto& entry : positions) entry.second = next++;
  int width = 0;
  for (std::size_t reach = 1; reach < positions.size(); reach *= code_digits.size()) ++width;

  std::string codes;
  for (const std::size_t row : rows) {
    const std::size_t position = positions[key_of(row)];
    for (int digit = width - 1; digit >= 0; --digit)
      codes += code_digits[(position >> (6 * digit)) % code_digits.size()];
  }
  const auto value = [&](const auto& entry) {
    return entry.first == no_value ? JsonText() : value_of(entry.first);
  };
  return JsonText::object(
      {{"values", JsonText::array(positions, value)}, {"width", width}, {"codes", codes}});
}

JsonText parameter_data(const CandidateTable::Column& parameter, const std::vector<std::size_t>& rows) {
  const std::vector<std::uint32_t> sorted = parameter.sorted_codes();
  std::vector<std::int64_t> key_of_code(sorted.size() + 1, no_value);
  for (std::size_t i = 0; i < sorted.size(); ++i) key_of_code[sorted[i]] = static_cast<std::int64_t>(i);
  return JsonText::object(
      {{"name", parameter.name},
       {"mappable", parameter.values.size() <= max_heat_map_values},
       {"column", packed_column(
                      rows, [&](std::size_t row) { return key_of_code[parameter.active_code(row)]; },
                      [&](std::int64_t key) { return to_text(parameter.value(sorted[key])); })}});
}

std::int64_t thousandths(double fraction) {
  return fraction > 0 ? std::llround(std::min(fraction, 1e3) * 1000) : no_value;
}

JsonText roles_data(const Study& study, const std::vector<std::size_t>& rows) {
  std::map<std::size_t, std::vector<std::string>> roles;
  if (study.best) roles[*study.best].emplace_back(study.has_winner() ? "winner" : "best so far");
  for (const Finalist& finalist : study.finalists) {
    if (finalist.tie) roles[*study.candidates.find(finalist.config)].emplace_back("tie");
  }
  if (study.default_row) roles[*study.default_row].emplace_back("default");
  return JsonText::array(roles, [&](const auto& entry) {
    const auto position = std::find(rows.begin(), rows.end(), entry.first) - rows.begin();
    return JsonText::object({{"row", position}, {"names", JsonText::array(entry.second)}});
  });
}

}  // namespace

JsonText table_data(const Study& study, const KeptRows& kept) {
  const CandidateTable& table = study.candidates;
  const std::vector<std::size_t>& rows = kept.rows;
  const auto column = [&](auto key) {
    return packed_column(rows, [&](std::size_t row) { return key(table[row]); });
  };
  // A compiled kernel always uses registers. If it has none, its resources are unknown rather than zero.
  const auto resource = [&](int Resources::* field) {
    return column(
        [&](const auto& row) { return row.resources.registers > 0 ? row.resources.*field : no_value; });
  };
  const auto timed_end =
      std::partition_point(rows.begin(), rows.end(), [&](std::size_t row) { return table[row].timed(); });
  return JsonText::object({
      {"count", rows.size()},
      {"heatMapsExact", kept.heat_maps_exact},
      {"times", JsonText::array(std::span(rows.begin(), timed_end),
                                [&](std::size_t row) { return study.time_us(row); })},
      {"roles", roles_data(study, rows)},
      {"parameters",
       JsonText::array(table.columns(), [&](const auto& one) { return parameter_data(one, rows); })},
      {"failure", packed_column(
                      rows,
                      [&](std::size_t row) {
                        return table[row].timed() ? no_value : static_cast<int>(table[row].status);
                      },
                      [](std::int64_t status) { return what_happened(static_cast<Status>(status)); })},
      {"noise", column([](const auto& row) {
         return row.timed() ? thousandths((row.timing.high_us - row.timing.low_us) / 2 / row.timing.median_us)
                            : no_value;
       })},
      {"registers", resource(&Resources::registers)},
      {"spills", resource(&Resources::spill_bytes)},
      {"shared", resource(&Resources::shared_bytes)},
      {"occupancy", column([](const auto& row) { return thousandths(row.occupancy); })},
      {"memory", column([](const auto& row) { return row.memory_bytes > 0 ? row.memory_bytes : no_value; })},
  });
}

}  // namespace warptune::reports
