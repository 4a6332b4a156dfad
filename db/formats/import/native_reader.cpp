#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <set>
#include <unordered_set>

#include "db/base/error.hpp"
#include "db/formats/import/format_reader.hpp"
#include "db/formats/native_fields.hpp"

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
  const std::string name = json.text();
  choice = json.located([&] { return parse_name<Enum>(name); });
}

void read_field(JsonReader& json, Problem& problem) {
  const std::string text = json.text();
  if (!text.empty()) problem = json.located([&] { return parse_problem(text); });
}

void read_field(JsonReader& json, Config& config) {
  for (json.enter_object(); json.next_key();) config.set(json.key(), json.value());
}

std::vector<std::string> read_strings(JsonReader& json) {
  std::vector<std::string> strings;
  for (json.enter_array(); json.next_element();) strings.push_back(json.text());
  return strings;
}

void read_field(JsonReader& json, Caveats& caveats) { caveats = parse_caveats(read_strings(json)); }

/// Reads the value of `json.key()` into the field of that name among those that `visit_fields` visits.
void read_named_field(JsonReader& json, auto visit_fields, std::vector<std::string> other_keys = {}) {
  bool found = false;
  visit_fields([&](std::string_view name, auto& field) {
    if (found || name != json.key()) return;
    found = true;
    read_field(json, field);
  });
  if (found) return;
  visit_fields([&](std::string_view name, auto&) { other_keys.emplace_back(name); });
  json.refuse(fmt::format("unknown key '{}'{}", json.key(), suggestion(json.key(), other_keys)));
}

std::vector<Finalist> read_finalists(JsonReader& json) {
  std::vector<Finalist> finalists;
  for (json.enter_array(); json.next_element();) {
    Finalist finalist;
    for (json.enter_object(); json.next_key();) {
      read_named_field(json, [&](auto visit) { visit_finalist_fields(finalist, visit); });
    }
    if (finalist.timing.valid()) finalists.push_back(std::move(finalist));
  }
  if (!finalists.empty()) finalists.front().tie = false;
  return finalists;
}

/// A configuration in the order of the run's "parameters", which may come later in the file.
using RowValues = std::vector<std::optional<Value>>;

Result read_row(JsonReader& json, RowValues& values) {
  json.enter_array();
  if (!json.next_element()) json.refuse("a result starts with its parameters' values");
  for (json.enter_array(); json.next_element();) {
    values.emplace_back();
    if (json.peek() == JsonReader::Kind::Null) {
      json.skip();
    } else {
      values.back() = json.value();
    }
  }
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
      json.refuse(fmt::format("result {} of the run that ends here has {} values for the {} 'parameters'",
                              row + 1, values.size(), parameters.size()));
    }
    Config config;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i]) config.set(parameters[i], *values[i]);
    }
    if (!seen.insert(to_json(config)).second) {
      json.refuse(fmt::format("the run that ends here has a second result for {}", to_text(config)));
    }
    results[row].config = config;  // A copy has no spare capacity, which counts over a million results.
  }
}

std::vector<std::string> read_parameter_names(JsonReader& json) {
  std::vector<std::string> names = read_strings(json);
  if (names.size() > JsonReader::max_unique_keys) {
    json.refuse(fmt::format("more than the limit of {} parameters", JsonReader::max_unique_keys));
  }
  if (std::set(names.begin(), names.end()).size() < names.size()) json.refuse("a parameter is listed twice");
  return names;
}

RunRecord read_run(JsonReader& json) {
  RunRecord record;
  std::vector<std::string> parameters;
  std::vector<RowValues> rows;
  for (json.enter_object(); json.next_key();) {
    if (json.key() == "finalists") {
      record.finalists = read_finalists(json);
    } else if (json.key() == "parameters") {
      parameters = read_parameter_names(json);
    } else if (json.key() == "results") {
      for (json.enter_array(); json.next_element();)
        record.results.push_back(read_row(json, rows.emplace_back()));
    } else {
      read_named_field(json, [&](auto visit) { visit_run_fields(record.run, visit); },
                       {"finalists", "parameters", "results"});
    }
  }
  if (record.run.id.empty() || record.run.gpu.name.empty() || record.run.kernel.empty()) {
    json.refuse("the run that ends here lacks its 'id', 'gpu' or 'kernel'");
  }
  name_values(json, parameters, rows, record.results);
  return record;
}

StoredSpec read_stored_spec(JsonReader& json) {
  StoredSpec spec;
  for (json.enter_object(); json.next_key();) {
    if (json.key() == "rules" || json.key() == "files") {
      std::string& whole = json.key() == "rules" ? spec.rules : spec.files;
      for (const std::string& piece : read_strings(json)) whole += piece;
    } else {
      const auto visit_fields = [&](auto visit) {
        visit("kernel", spec.kernel);
        visit("fingerprint", spec.fingerprint);
      };
      read_named_field(json, visit_fields, {"rules", "files"});
    }
  }
  if (spec.kernel.empty() || spec.rules.empty())
    json.refuse("the spec that ends here lacks its 'kernel' or 'rules'");
  return spec;
}

class NativeReader : public FormatReader {
 public:
  bool read_member(JsonReader& json) override {
    if (json.key() == "format" && json.peek() == JsonReader::Kind::String) {
      is_ours_ = json.text() == native_format_name;
    } else if (json.key() == "format_version") {
      const int version = json.integer<int>();
      if (version > native_format_version) {
        json.refuse(fmt::format(
            "this export has format version {}, and this release reads up to {}; upgrade warptune", version,
            native_format_version));
      }
    } else if (json.key() == "specs") {
      for (json.enter_array(); json.next_element();) recording_.specs.push_back(read_stored_spec(json));
    } else if (json.key() == "runs") {
      has_runs_ = true;
      std::set<std::string> ids;
      for (json.enter_array(); json.next_element();) {
        const std::string& id = recording_.runs.emplace_back(read_run(json)).run.id;
        if (!ids.insert(id).second) json.refuse(fmt::format("a second run with the id '{}'", id));
      }
    } else {
      return false;
    }
    return true;
  }

  bool has_results() const override { return has_runs_; }

  Recording finish() override {
    if (!is_ours_) throw InputError(R"(it has 'runs', but lacks "format": "warptune")");
    return std::move(recording_);
  }

 private:
  Recording recording_;
  bool is_ours_ = false, has_runs_ = false;
};

}  // namespace

std::unique_ptr<FormatReader> native_reader() { return std::make_unique<NativeReader>(); }

}  // namespace warptune
