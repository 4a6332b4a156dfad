#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <map>
#include <set>

#include "db/base/embedded_file.hpp"
#include "db/base/transformed.hpp"
#include "db/base/words.hpp"
#include "db/formats/export/export.hpp"
#include "db/formats/header/c_expression.hpp"
#include "db/formats/header/c_rules.hpp"
#include "db/formats/header/header_tables.hpp"
#include "db/formats/header/launch_table.hpp"
#include "db/lookup/caveats.hpp"

namespace warptune {

std::span<const EmbeddedFile> header_prelude();

namespace {

// Text from the database reaches the header only through c_string and CNames, and never in a comment.

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';  // "??" starts a trigraph.
    literal += plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

/// Generates distinct C identifiers. A prefix keeps them from clashing with keywords and the kernel's own
/// macros.
class CNames {
 public:
  std::string add(std::string_view prefix, std::string_view text) {
    std::string stem(prefix);
    for (const char c : text) stem += is_c_identifier(std::string{'_', c}) ? c : '_';
    std::string name = stem;
    for (int copy = 2; !taken_.insert(name).second; ++copy) name = fmt::format("{}_{}", stem, copy);
    return name;
  }

 private:
  std::set<std::string> taken_;
};

enum class CType { Integer, Real, Text };

CType c_type_of(const Value& value) {
  if (std::holds_alternative<std::string>(value)) return CType::Text;
  return std::holds_alternative<double>(value) ? CType::Real : CType::Integer;
}

std::string c_literal(const Value* value, CType type) {
  if (value == nullptr) return type == CType::Text ? "\"\"" : "0";
  if (type == CType::Text) return c_string(to_text(*value));
  if (type == CType::Real) return to_text(Value(*as_number(*value)));
  if (const auto* flag = std::get_if<bool>(value)) return *flag ? "1" : "0";
  return *value == Value(std::numeric_limits<std::int64_t>::min()) ? "WARPTUNE_BAD_" : to_text(*value);
}

std::string configs_text(const HeaderTable& table, const std::string& name) {
  std::map<std::string, CType> columns;
  for (const Config& config : table.configs) {
    for (const auto& [parameter, value] : config)
      columns[parameter] = std::max(columns[parameter], c_type_of(value));
  }
  if (columns.empty()) columns["none"] = CType::Integer;  // C has no empty struct.
  CNames members;
  std::string text = fmt::format("typedef struct {}_config {{\n", name);
  for (const auto& [parameter, type] : columns) {
    constexpr std::array type_names{"long long", "double", "const char*"};
    text += fmt::format("  {} {};\n", type_names.at(static_cast<std::size_t>(type)),
                        members.add("p_", parameter));
  }
  text += fmt::format(
      "}} {0}_config;\n\nenum {{ {0}_config_count = {1} }};\n"
      "WARPTUNE_TUNED_TABLE {0}_config {0}_configs[] = {{\n",
      name, table.configs.size());
  for (const Config& config : table.configs) {
    const auto literal = [&](const auto& column) {
      return c_literal(config.find(column.first), column.second);
    };
    text += fmt::format("  {{{}}},\n", joined(transformed(columns, literal)));
  }
  return text + "};\n\n";
}

/// Declares a size and its labels as two C arrays, each ended by a zero.
std::string problem_arrays(std::string_view storage, std::string_view suffix, std::vector<std::string> size,
                           std::vector<std::string> labels) {
  size.emplace_back("0");
  labels.emplace_back("0");
  return fmt::format(
      "  {0}const warptune_int_ size{1}[] = {{{2}}};\n  {0}const char* const labels{1}[] = {{{3}}};\n",
      storage, suffix, joined(size), joined(labels));
}

class TableWriter {
 public:
  TableWriter(const HeaderTable& table, std::string name) : table_(table), name_(std::move(name)) {
    for (const HeaderEntry& entry : table.entries) {
      if (!entry.run.sampled) add_choices(entry);
    }
    unsampled_entries_ = entries_.size();
    for (const HeaderEntry& entry : table.entries) {
      if (entry.run.sampled) add_choices(entry);
    }
    for (const auto& [run, config] : table.failures)
      add_entry(run, 0, add_problem(run.problem), {config}, "0");
  }

  /// Returns the number of winners that the header uses only for their own size.
  std::size_t fixed_size_winners() const { return fixed_size_winners_; }

  std::string text() const {
    const Problem& problem = table_.entries.front().run.problem;
    CNames names;
    std::string parameters = "warptune_tuned_gpu gpu";
    std::vector<std::string> size, labels;
    for (const auto& [name, extent] : problem.dimensions) {
      parameters += ", long long " + size.emplace_back(names.add("size_", name));
    }
    for (const auto& [name, value] : problem.labels) {
      parameters += ", const char* " + labels.emplace_back(names.add("label_", name));
    }
    return fmt::format(
        "\n#ifndef {0}_included_\n#define {0}_included_\n\n{1}{2}"
        "WARPTUNE_TUNED_FUNCTION warptune_tuned_choice {0}_choose({3}) {{\n{4}"
        "{5}{6}  (void){0}_configs;\n"
        "  const warptune_tuned_choice nearest = {7};\n{8}  return nearest;\n}}\n\n#endif\n",
        name_, configs_text(table_, name_) + launch_table_text(table_, name_), functions_, parameters,
        problems_, entry_array("entries", [](const Entry&) { return true; }),
        problem_arrays("", "", size, labels), choice_among("entries"), portfolios_text());
  }

 private:
  struct Entry {
    const Run* run = nullptr;
    Config config;
    std::string text;
  };

  /// Declares an array of the entries that `include` accepts. Returns "" if there are none.
  std::string entry_array(std::string_view name, const std::function<bool(const Entry&)>& include) const {
    std::string lines;
    for (const Entry& entry : entries_) lines += include(entry) ? entry.text : "";
    return lines.empty() ? ""
                         : fmt::format("  static const warptune_entry_ {}[] = {{\n{}  }};\n", name, lines);
  }

  static std::string choice_among(std::string_view array) {
    return fmt::format("warptune_choose_({0}, (int)(sizeof {0} / sizeof *{0}), gpu, size, labels)", array);
  }

  /// Returns the statements that follow the rules of the table's portfolios.
  std::string portfolios_text() const {
    if (table_.portfolio_runs.empty()) return "";
    std::string text = fmt::format(
        "  if (warptune_choose_(entries, {}, gpu, size, labels).match == WARPTUNE_TUNED_EXACT) return "
        "nearest;\n",
        unsampled_entries_);
    for (const Run& holder : table_.portfolio_runs) {
      for (const Portfolio::Clause& clause : holder.portfolio->rule) text += clause_text(holder, clause);
    }
    return text;
  }

  std::string clause_text(const Run& holder, const Portfolio::Clause& clause) const {
    const auto& [low, high] = holder.portfolio->range;
    const std::string entries = entry_array("timed", [&](const Entry& entry) {
      return entry.config == clause.config && entry.run->gpu == holder.gpu &&
             same_shape(entry.run->problem, low);
    });
    if (entries.empty()) return "";
    std::map<std::string, std::string> variables;
    std::string in_range;
    for (std::size_t i = 0; const auto& [name, first] : low.dimensions) {
      variables[name] = fmt::format("size[{}]", i);
      in_range +=
          fmt::format("{0} >= {1} && {0} <= {2} && ", variables[name], first, high.dimensions[i++].second);
    }
    return fmt::format(
        "  if ({}warptune_holds_({})) {{\n{}"
        "  warptune_tuned_choice choice = {};\n"
        "  if (choice.match == WARPTUNE_TUNED_EXACT) choice.match = WARPTUNE_TUNED_NEAREST_SIZE;\n"
        "  if (choice.match == WARPTUNE_TUNED_NEAREST_SIZE || choice.match == nearest.match) return "
        "choice;\n  }}\n",
        in_range, c_condition(clause.condition, variables), entries, choice_among("timed"));
  }

  static std::string c_condition(const std::string& condition,
                                 const std::map<std::string, std::string>& variables) try {
    return CTranslator({}, variables, {}).truth(Expression(condition));
  } catch (const CTranslator::Unsupported&) {
    throw InputError(fmt::format("a header cannot hold the condition '{}' of a range's rule", condition));
  }

  std::size_t add_problem(const Problem& problem) {
    const auto size =
        transformed(problem.dimensions, [](const auto& each) { return std::to_string(each.second); });
    const auto labels = transformed(problem.labels, [](const auto& each) { return c_string(each.second); });
    problems_ += problem_arrays("static ", std::to_string(problem_count_), size, labels);
    return problem_count_++;
  }

  void add_entry(const Run& run, int arch, std::size_t problem, const Finalist& choice,
                 const std::string& rules, bool unchecked = false) {
    entries_.push_back(
        {&run, choice.config,
         fmt::format(
             "    {{{{{}, {}, {}}}, labels{}, size{}, {}, {}, {}}},{}\n", c_string(run.gpu.name), arch,
             run.gpu.sm_count, problem, problem,
             std::ranges::lower_bound(table_.configs, choice.config, std::less{}) - table_.configs.begin(),
             to_text(Value(choice.timing.median_us)), rules, remark_on(run, unchecked))});
  }

  void add_choices(const HeaderEntry& entry) {
    const Run& run = entry.run;
    const std::size_t problem = add_problem(run.problem);
    for (const Finalist& choice : entry.choices) {
      const CRules rules = c_rules(entry.spec, run, choice.config);
      if (!rules.general && &choice == &entry.choices.front()) ++fixed_size_winners_;
      const bool serves_others = rules.general && run.origin == Origin::Measured;
      const bool unchecked = rules.general && checked_at_no_other_size(run, choice.checked_sizes, entry.spec);
      add_entry(run, serves_others ? run.gpu.arch : 0, problem, choice, function_for(rules.body), unchecked);
    }
  }

  static std::string remark_on(const Run& run, bool unchecked) {
    std::vector<std::string> marks = names_of(run.caveats);
    if (unchecked) marks.emplace_back("unchecked_size");
    if (run.origin != Origin::Measured) marks.emplace(marks.begin(), name_of(run.origin));
    return marks.empty() ? "" : fmt::format(" /* {} */", joined(marks));
  }

  const std::string& function_for(const std::string& body) {
    const auto [place, is_new] =
        function_of_body_.try_emplace(body, fmt::format("{}_rules{}_", name_, function_of_body_.size()));
    if (is_new) {
      functions_ += fmt::format(
          "WARPTUNE_TUNED_FUNCTION int {}(const warptune_int_* size, warptune_int_ sms, "
          "warptune_tuned_choice* choice) {{\n"
          "  (void)size, (void)sms, (void)choice;\n{}  return 1;\n}}\n\n",
          place->second, body);
    }
    return place->second;
  }

  const HeaderTable& table_;
  std::string name_;
  std::map<std::string, std::string> function_of_body_;
  std::string functions_, problems_;
  std::vector<Entry> entries_;  ///< Sizes that were tuned by themselves, then sampled ones, then failures.
  std::size_t unsampled_entries_ = 0;
  std::size_t fixed_size_winners_ = 0, problem_count_ = 0;
};

}  // namespace

Exported export_header(const ExportSource& selection, std::optional<double> within, const TextSink& sink) {
  Exported exported;
  const std::vector<HeaderTable> tables = header_tables(selection, within, exported.notes);
  if (tables.empty()) return exported;
  sink(header_prelude().front().text);
  CNames names;
  for (const HeaderTable& table : tables) {
    const std::string& kernel = table.entries.front().run.kernel;
    const TableWriter writer(table, names.add("warptune_tuned_", kernel));
    sink(writer.text());
    exported.runs += table.entries.size();
    exported.results += table.configs.size();
    if (writer.fixed_size_winners() > 0) {
      exported.notes.push_back(
          fmt::format("{}: the header cannot check the constraints of {} of its {} winners, so they serve "
                      "only their own GPU and size",
                      kernel, writer.fixed_size_winners(), table.entries.size()));
    }
  }
  return exported;
}

}  // namespace warptune
