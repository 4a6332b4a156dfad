#include "db/store/rows.hpp"

#include <fmt/core.h>

#include <charconv>

#include "db/base/words.hpp"
#include "db/json/json_reader.hpp"
#include "db/json/json_text.hpp"
#include "db/store/baselines_json.hpp"
#include "db/store/config_json.hpp"
#include "db/store/portfolio_json.hpp"
#include "db/store/profiles_json.hpp"

namespace warptune {
namespace {

Caveats read_caveats(Query& row) {
  std::vector<std::string> names;
  for (std::string_view rest = row.text(); !rest.empty() && names.size() < 64;) {
    names.emplace_back(rest.substr(0, rest.find(',')));
    rest.remove_prefix(std::min(rest.size(), names.back().size() + 1));
  }
  return names.empty() ? Caveats{} : parse_caveats(names);
}

template <class Parse>
auto read_parsed(Query& row, const char* what, const Parse& parse) {
  try {
    return parse(row.text());
  } catch (const InputError&) {
    row.connection().damaged(fmt::format("it holds {} that cannot be read", what));
  }
}

template <class Enum>
Enum read_name(Query& row, const char* what) {
  return read_parsed(row, what, parse_name<Enum>);
}

/// Parses the output of to_text. It is much quicker than parse_problem, which accepts whatever users write.
Problem stored_problem(std::string_view text) {
  Problem problem;
  problem.dimensions.reserve(2);
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), part.size() + 1));
    const std::size_t equals = part.find('=');
    const std::string_view value = part.substr(equals + 1);
    std::int64_t size = 0;
    const bool is_number = std::from_chars(value.begin(), value.end(), size).ptr == value.end();
    if (equals == std::string_view::npos || (is_number && size < 1)) {
      throw InputError(fmt::format("'{}' cannot be stored as a part of a size", part));
    }
    if (is_number) {
      problem.dimensions.emplace_back(part.substr(0, equals), size);
    } else {
      problem.labels.emplace_back(part.substr(0, equals), value);
    }
  }
  return problem;
}

/// Returns the text of a size. One row that cannot be read back would make the whole file count as damaged.
std::string storable_text(const Problem& problem) {
  std::string text = to_text(problem);
  if (stored_problem(text) == problem) return text;
  throw InputError(fmt::format("the size '{}' cannot be stored: its names or labels are ambiguous", text));
}

/// Recognises an older release's run when a merge or an import brings it in. Only since format 3 does
/// Run::checks start with a number and a colon.
bool is_from_format_2(const Run& run) {
  return !run.checks.empty() && run.checks.find(':') == std::string::npos;
}

std::vector<Problem> stored_problems(std::string_view json) {
  JsonReader reader({.text = json, .describe = [](const JsonPlace&) { return "a list of sizes"; }});
  std::vector<Problem> problems = reader.list([](JsonReader& size) { return stored_problem(size.text()); });
  reader.finish();
  return problems;
}

/// Reads a column of JSON with `read`. NULL gives an empty value.
template <class Parsed>
Parsed read_json(Query& row, const char* what, const auto& read) {
  if (row.skip_null()) return {};
  return read_parsed(row, what, [&](std::string_view json) -> Parsed {
    JsonReader reader({.text = json, .describe = [=](const JsonPlace&) { return what; }});
    return read(reader);
  });
}

}  // namespace

std::optional<std::vector<Problem>> read_checked_sizes(Query& row) {
  if (row.skip_null()) return std::nullopt;
  return read_parsed(row, "a list of sizes", stored_problems);
}

Config parse_stored_config(const Connection& connection, std::string_view json) {
  std::optional<Config> config = config_from_json(json);
  if (!config) connection.damaged("it holds a configuration that cannot be read");
  return std::move(*config);
}

Timing read_timing(Query& row) { return {row.real(), row.real(), row.real(), row.small_integer()}; }

// The initialisers of a braced list are evaluated in order, which is that of the columns.
Run read_run(Query& row) {
  return {.id = std::string(row.text()),
          .gpu = {std::string(row.text()), row.small_integer(), row.small_integer(), row.integer(),
                  row.integer()},
          .kernel = std::string(row.text()),
          .fingerprint = std::string(row.text()),
          .problem = read_parsed(row, "a size", stored_problem),
          .origin = read_name<Origin>(row, "an origin"),
          .driver = std::string(row.text()),
          .compiler = std::string(row.text()),
          .cache = read_name<CacheMode>(row, "a cache mode"),
          .objective = read_name<Objective>(row, "an objective"),
          .strategy = std::string(row.text()),
          .seed = static_cast<std::uint64_t>(row.integer()),
          .started_ms = row.integer(),
          .bytes = row.real(),
          .traffic = std::string(row.text()),
          .ceiling = row.flag(),
          .copy_gbps = row.real(),
          .finished = row.flag(),
          .elapsed_s = row.real(),
          .budget_s = row.real(),
          .caveats = read_caveats(row),
          .dropped = row.integer(),
          .checks = std::string(row.text()),
          .flops = row.optional_real(),
          .baselines = read_json<std::vector<BaselineTime>>(row, "a list of baselines", read_baselines),
          .sampled = row.flag(),
          .portfolio = read_json<std::optional<Portfolio>>(row, "a portfolio", read_portfolio),
          .peak_tflops = row.optional_real(),
          .profiles = read_json<std::vector<Profile>>(row, "a list of counters", read_profiles)};
}

Finalist read_finalist(Query& row) {
  return {parse_stored_config(row.connection(), row.text()),
          read_timing(row),
          row.real(),
          row.flag(),
          row.flag(),
          row.optional_real(),
          row.optional_real(),
          read_checked_sizes(row)};
}

Result read_result(Query& row) {
  return {.config = parse_stored_config(row.connection(), row.text()),
          .status = read_name<Status>(row, "a status"),
          .timing = read_timing(row),
          .message = std::string(row.text()),
          .resources = {row.small_integer(), row.small_integer(), row.small_integer()},
          .occupancy = row.real(),
          .memory_bytes = row.integer(),
          .compile_ms = row.real(),
          .measure_ms = row.real(),
          .at_s = row.real(),
          .inconclusive = row.flag(),
          .max_error = row.optional_real()};
}

std::optional<RunRowId> find_run(Connection& connection, const std::string& run_id) {
  Query query(connection, "SELECT id FROM runs WHERE uid = ?");
  return query.with(run_id).next() ? std::optional(query.integer()) : std::nullopt;
}

Run run_at(Connection& connection, RunRowId run) {
  Query row(connection, fmt::format("SELECT {} FROM runs WHERE id = ?", run_columns));
  if (!row.with(run).next()) connection.damaged("its index of runs is wrong");
  return read_run(row);
}

std::int64_t count_results(Connection& connection, RunRowId run) {
  Query row(connection, "SELECT count(*) FROM results WHERE run = ?");
  row.with(run).next();
  return row.integer();
}

std::vector<Finalist> read_finalists(Connection& connection, const std::string& run_id,
                                     std::string_view condition) {
  const std::string sql = fmt::format("SELECT {} FROM finalists f WHERE run = {} AND {} ORDER BY rank",
                                      finalist_columns, row_of_run_id, condition);
  return read_rows(connection, sql, read_finalist, run_id);
}

RunRowId write_run(Connection& connection, const Run& run, std::optional<RunRowId> row) {
  const std::string problem = storable_text(run.problem);
  execute_with(
      connection,
      fmt::format(
          "REPLACE INTO runs (before_format_3, id, {}) VALUES (?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, "
          "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          run_columns),
      is_from_format_2(run), row.value_or(0), run.id, run.gpu.name, run.gpu.arch, run.gpu.sm_count,
      run.gpu.shared_bytes, run.gpu.l2_bytes, run.kernel, run.fingerprint, problem, name_of(run.origin),
      run.driver, run.compiler, name_of(run.cache), name_of(run.objective), run.strategy, run.seed,
      run.started_ms, run.bytes, run.traffic, run.ceiling, run.copy_gbps, run.finished, run.elapsed_s,
      run.budget_s, joined(names_of(run.caveats), ","), run.dropped, run.checks, run.flops,
      run.baselines.empty() ? std::nullopt : std::optional(baselines_json(run.baselines).text()), run.sampled,
      run.portfolio ? std::optional(portfolio_json(*run.portfolio).text()) : std::nullopt, run.peak_tflops,
      run.profiles.empty() ? std::nullopt : std::optional(profiles_json(run.profiles).text()));
  return connection.last_insert_id();
}

void write_finalists(Connection& connection, RunRowId run, std::span<const Finalist> finalists) {
  execute_with(connection, "DELETE FROM finalists WHERE run = ?", run);
  int rank = 0;
  for (const Finalist& finalist : finalists) {
    const Timing& timing = finalist.timing;
    std::optional<std::string> checked_sizes;
    if (finalist.checked_sizes)
      checked_sizes = JsonText::array(*finalist.checked_sizes, storable_text).text();
    execute_with(connection, "INSERT INTO finalists VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", run,
                 rank++, to_json(finalist.config), timing.median_us, timing.low_us, timing.high_us,
                 timing.samples, finalist.energy_j, finalist.tie, finalist.is_default, timing.valid(),
                 finalist.kernel_time_us, finalist.max_error, checked_sizes);
  }
}

void write_result(Connection& connection, RunRowId run, std::int64_t position, std::string_view config_json,
                  const Result& result) {
  const Timing& timing = result.timing;
  const Resources& resources = result.resources;
  if (result.inconclusive &&
      has_row(connection, "SELECT 1 FROM results WHERE run = ? AND position = ? AND NOT inconclusive", run,
              position)) {
    return;
  }
  execute_with(connection,
               "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", run,
               position, config_json, name_of(result.status), timing.median_us, timing.low_us, timing.high_us,
               timing.samples, result.message, resources.registers, resources.spill_bytes,
               resources.shared_bytes, result.occupancy, result.memory_bytes, result.compile_ms,
               result.measure_ms, result.at_s, result.inconclusive, result.max_error);
}

}  // namespace warptune
