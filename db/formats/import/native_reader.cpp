#include <algorithm>
#include <cmath>
#include <concepts>
#include <set>
#include <unordered_set>

#include "db/base/words.hpp"
#include "db/formats/import/external_run.hpp"
#include "db/formats/import/format_reader.hpp"
#include "db/formats/native_fields.hpp"
#include "db/store/baselines_json.hpp"
#include "db/store/portfolio_json.hpp"
#include "db/store/profiles_json.hpp"

namespace warptune {
namespace {

void read_field(JsonReader& json, std::string& text) { text = json.text(); }
void read_field(JsonReader& json, bool& flag) { flag = json.boolean(); }

void read_field(JsonReader& json, double& number) {
  number = json.number();
  if (!std::isfinite(number)) number = 0;
}

template <std::integral Integer>
void read_field(JsonReader& json, Integer& number) {
  number = json.integer<Integer>();
  if (std::cmp_less(number, 0)) json.refuse("this number must not be negative");
}

template <class Enum>
  requires std::is_enum_v<Enum>
void read_field(JsonReader& json, Enum& choice) {
  choice = json.located([name = json.text()] { return parse_name<Enum>(name); });
}

void read_field(JsonReader& json, Problem& problem) {
  const std::string text = json.text();
  if (!text.empty()) problem = json.located([&] { return parse_problem(text); });
}

void read_field(JsonReader& json, Config& config) {
  for (json.enter_object(); json.next_key();) config.set(json.key(), json.value());
}

void read_field(JsonReader& json, Caveats& caveats) { caveats = parse_caveats(json.list(&JsonReader::text)); }

void read_field(JsonReader& json, std::optional<double>& number) {
  if (const double value = json.number(); std::isfinite(value)) number = value;
}

void read_field(JsonReader& json, std::optional<std::vector<Problem>>& sizes) {
  if (json.skip_null()) return;
  sizes.emplace();
  for (json.enter_array(); json.next_element();) read_field(json, sizes->emplace_back());
}

void read_field(JsonReader& json, std::vector<BaselineTime>& baselines) { baselines = read_baselines(json); }
void read_field(JsonReader& json, std::vector<Profile>& profiles) { profiles = read_profiles(json); }

void read_field(JsonReader& json, std::optional<Portfolio>& portfolio) {
  if (!json.skip_null()) portfolio = read_portfolio(json);
}

/// Reads an object whose keys are the fields that `visit_fields` visits, or are in `others`. Any other key is
/// refused.
void read_fields(JsonReader& json, auto visit_fields, JsonReader::KeyReaders others = {}) {
  for (json.enter_object(); json.next_key();) {
    bool found = json.read_member(others);
    visit_fields([&](std::string_view name, auto& field) {
      if (found || name != json.key()) return;
      found = true;
      read_field(json, field);
    });
    if (found) continue;
    std::vector<std::string> known;
    for (const auto& other : others) known.emplace_back(other.first);
    visit_fields([&](std::string_view name, auto&) { known.emplace_back(name); });
    json.refuse("unknown key '{}'{}", json.key(), suggestion(json.key(), known));
  }
}

Finalist read_finalist(JsonReader& json) {
  Finalist finalist;
  read_fields(json, [&](auto visit) { visit_finalist_fields(finalist, visit); });
  return finalist;
}

/// Holds a configuration's values in the order of the run's "parameters", which may come later in the file.
using RowValues = std::vector<std::optional<Value>>;

Result read_row(JsonReader& json, RowValues& values) {
  json.enter_array();
  if (!json.next_element()) json.refuse("a result starts with its parameters' values");
  values =
      json.list([&](JsonReader&) { return json.skip_null() ? std::nullopt : std::optional(json.value()); });
  values.shrink_to_fit();
  Result result;
  bool more = true;
  visit_result_fields(result, [&](std::string_view, auto& field) {
    more = more && json.next_element();
    if (more) read_field(json, field);
  });
  if (more && json.next_element()) json.refuse("this result has more columns than are known");
  return result;
}

void name_values(const JsonReader& json, std::span<const std::string> parameters, std::span<RowValues> rows,
                 std::span<Result> results) {
  std::unordered_set<std::string> seen(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const RowValues values = std::move(rows[row]);
    if (values.size() != parameters.size()) {
      json.refuse("result {} of the run that ends here has {} values for the {} 'parameters'", row + 1,
                  values.size(), parameters.size());
    }
    Config config;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i]) config.set(parameters[i], *values[i]);
    }
    if (!seen.insert(to_json(config)).second)
      json.refuse("the run that ends here has a second result for {}", to_text(config));
    results[row].config = config;  // Copying drops the spare capacity, which saves memory in large files.
  }
}

RunRecord read_run(JsonReader& json) {
  RunRecord record;
  std::vector<std::string> parameters, floats;

  std::vector<RowValues> rows;
  const auto read_result = [&](JsonReader&) { return read_row(json, rows.emplace_back()); };
  const JsonReader::KeyReaders lists{
      {"finalists", [&] { record.finalists = json.list(read_finalist); }},
      {"parameters", [&] { parameters = read_parameter_names(json); }},
      {"floats", [&] { floats = read_parameter_names(json); }},
      {"results", [&] { record.results = json.list(read_result); }},
  };
  read_fields(json, [&](auto visit) { visit_run_fields(record.run, visit); }, lists);
  std::erase_if(record.finalists, [](const Finalist& finalist) { return !finalist.timing.valid(); });
  if (!record.finalists.empty()) record.finalists.front().tie = false;
  if (record.run.id.empty() || record.run.gpu.name.empty() || record.run.kernel.empty())
    json.refuse("the run that ends here lacks its 'id', 'gpu' or 'kernel'");
  name_values(json, parameters, rows, record.results);
  if (record.run.fingerprint.empty()) restore_types(record, FloatParameters(floats.begin(), floats.end()));

  return record;
}

StoredSpec read_stored_spec(JsonReader& json) {
  StoredSpec spec;
  const JsonReader::KeyReaders keys{
      {"rules", [&] { spec.rules = joined(json.list(&JsonReader::text), ""); }},
      {"files", [&] { spec.files = joined(json.list(&JsonReader::text), ""); }},
      {"kernel", [&] { spec.kernel = json.text(); }},
      {"fingerprint", [&] { spec.fingerprint = json.text(); }},
  };
  read_fields(json, [](auto /*visit*/) {}, keys);
  if (spec.kernel.empty() || spec.rules.empty())
    json.refuse("the spec that ends here lacks its 'kernel' or 'rules'");
  return spec;
}

class NativeReader : public FormatReader {
 public:
  bool read_member(JsonReader& json) override {
    return json.read_member({
        {"format", [&] { read_format(json); }},
        {"format_version", [&] { check_version(json); }},
        {"specs", [&] { recording_.specs = json.list(read_stored_spec); }},
        {"runs", [&] { read_runs(json); }},
    });
  }

  Recording finish() override {
    if (!is_ours_) throw InputError(R"(it has 'runs', but lacks "format": "warptune")");
    return std::move(recording_);
  }

 private:
  void read_format(JsonReader& json) {
    if (json.peek() != JsonKind::String) return json.skip();
    is_ours_ = json.text() == native_format_name;
  }

  static void check_version(JsonReader& json) {
    if (const int version = json.integer<int>(); version > native_format_version)
      json.refuse("this export has format version {}, and this release reads up to {}; upgrade warptune",
                  version, native_format_version);
  }

  void read_runs(JsonReader& json) {
    has_results = true;
    std::set<std::string> ids;
    for (json.enter_array(); json.next_element();) {
      const std::string& id = recording_.runs.emplace_back(read_run(json)).run.id;
      if (!ids.insert(id).second) json.refuse("a second run with the id '{}'", id);
    }
  }

  Recording recording_;
  bool is_ours_ = false;
};

}  // namespace

std::unique_ptr<FormatReader> native_reader() { return std::make_unique<NativeReader>(); }

}  // namespace warptune
