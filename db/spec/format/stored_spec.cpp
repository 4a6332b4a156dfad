#include "db/spec/format/stored_spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "db/base/hash.hpp"
#include "db/base/words.hpp"
#include "db/spec/format/data_path.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/format/spec_reader.hpp"
#include "db/spec/format/spec_writer.hpp"
#include "db/spec/job.hpp"

namespace warptune {
namespace {

constexpr auto fingerprint_parts =
    spec_keys::words("the source", "an included header", "the options", "the definitions", "the launches",
                     "the arguments", "the reference");
constexpr std::size_t part_digits = 8;

/// Hashes a data file in pieces, since it may be larger than memory.
std::string hash_of_data(const std::string& path) {
  if (path.starts_with(formula_prefix)) return path;
  if (depends_on_problem(path)) return "a file for each problem";
  std::ifstream file{path, std::ios::binary};
  std::string piece(std::size_t{1} << 20, '\0');
  std::string hashes;
  while (file.read(piece.data(), std::ssize(piece)) || file.gcount() > 0) {
    hashes += hash_text({piece.data(), static_cast<std::size_t>(file.gcount())});
  }
  if (!file.eof()) throw InputError(fmt::format("cannot read {}", path));
  return hash_text(hashes);
}

// In a fingerprint, these numbers stand for an absent tolerance. They take no part in verification, and
// changing them would make stored results stale.
struct FloatTolerance {
  ElementType type;
  double absolute, relative;
};

constexpr std::array<FloatTolerance, 4> float_tolerances{{{ElementType::F16, 1e-3, 1e-2},
                                                          {ElementType::BF16, 1e-2, 5e-2},
                                                          {ElementType::F32, 1e-5, 1e-4},
                                                          {ElementType::F64, 1e-12, 1e-10}}};

/// Returns an expression that gives the same text as the template.
std::string as_expression(const TextTemplate& text) {
  std::string sum;
  for (const auto& part : text.parts()) {
    const auto* expression = std::get_if<Expression>(&part);
    if (!sum.empty()) sum += " + ";
    sum +=
        expression ? fmt::format("str({})", expression->text()) : literal_text(std::get<std::string>(part));
  }
  return sum;
}

Expression tolerance_by_type(const TextTemplate& type, double FloatTolerance::* part) {
  const bool fixed = type.names().empty();
  std::string text;
  for (const FloatTolerance& row : float_tolerances) {
    if (!fixed) {
      text +=
          fmt::format("{} if ctype({}) == '{}' else ", row.*part, as_expression(type), c_name_of(row.type));
    } else if (parse_element_type(type.expand({})) == row.type) {
      return Expression{to_text(row.*part)};
    }
  }
  return fixed ? Expression{} : Expression{text + "0"};
}

/// The fingerprint covers a data file's contents rather than its path, so a spec can be moved.
void reduce_to_identity(Argument& argument) {
  if (!argument.fill.path.empty()) argument.fill.path = hash_of_data(argument.fill.path);
  if (!argument.expected.empty()) argument.expected = hash_of_data(argument.expected);
  if (argument.from_caller) {
    argument.value = argument.count = Expression{"0"};
    std::ranges::fill(argument.values, argument.value);
  }
  std::ranges::fill(argument.struct_bytes, '\0');
  if (is_compared(argument.role) && !argument.tolerance) {
    argument.tolerance = {tolerance_by_type(argument.type, &FloatTolerance::absolute),
                          tolerance_by_type(argument.type, &FloatTolerance::relative)};
  }
  std::ranges::for_each(argument.fields, reduce_to_identity);
}

std::string arguments_part(std::vector<Argument> arguments) {
  std::ranges::for_each(arguments, reduce_to_identity);
  return write_arguments(arguments).text();
}

std::string definitions_part(const Spec& spec) {
  std::vector<std::string> without_macro;
  for (const Parameter& parameter : spec.parameters) {
    if (!parameter.macro) without_macro.push_back(parameter.name);
  }
  std::ranges::sort(without_macro);
  return write_named(spec.defines).text() + write_named(spec.derived).text() + joined(without_macro);
}

}  // namespace

std::string fingerprint(const Spec& spec) {
  std::string source, headers, reference = write_reference(spec.reference).text();
  for (const auto& [key, text] : spec.files) {
    const bool is_only_a_baselines = key != spec.source && key != spec.reference.source &&
                                     std::ranges::count(spec.baselines, key, &Baseline::source) != 0;
    if (is_only_a_baselines) continue;
    (key == spec.source ? source : key == spec.reference.source ? reference : headers) += hash_text(text);
  }
  const std::string launches = write_launches(spec.setup).text() + write_launches(spec.launches).text() +
                               write_launches(spec.finish).text();
  const std::string options =
      write_options(spec.options).text() + (spec.compiler == Compiler::Nvcc ? "nvcc" : "");
  const std::array<std::string, fingerprint_parts.size()> parts{
      source, headers, options, definitions_part(spec), launches, arguments_part(spec.arguments), reference};
  std::string text;
  for (const std::string& part : parts)
    text.append(text.empty() ? "" : "-").append(hash_text(part), 0, part_digits);
  return text;
}

std::string fingerprint_difference(const std::string& before, const std::string& now) {
  if (before == now) return "nothing changed";
  const std::vector<std::string_view> old_parts = split_trimmed(before, '-');
  const std::vector<std::string_view> new_parts = split_trimmed(now, '-');
  if (old_parts.size() != fingerprint_parts.size() || new_parts.size() != old_parts.size())
    return "the kernel changed";
  std::vector<std::string> changed;
  for (std::size_t i = 0; i < old_parts.size(); ++i) {
    if (old_parts[i] != new_parts[i]) changed.emplace_back(fingerprint_parts[i]);
  }
  if (changed.empty()) return "the kernel changed";
  const std::string last = changed.back();
  changed.pop_back();
  return fmt::format("{}{} changed", changed.empty() ? "" : joined(changed) + " and ", last);
}

StoredSpec to_stored(const Spec& spec) {
  if (!spec.unsupported.empty())
    throw InputError(fmt::format("{} cannot run here: {}", spec.name, spec.unsupported));
  // The files are a list of pairs, because a spec may have more files than an object may have keys.
  const JsonText files = JsonText::array(
      spec.files, [](const auto& file) { return JsonText::array(std::array{file.first, file.second}); });
  return {spec.name, fingerprint(spec), write_spec(spec), files.text()};
}

Spec from_stored(const StoredSpec& stored) {
  const std::string location = fmt::format("the stored spec of {}", stored.kernel);
  const JsonNode rules = parse_json(stored.rules, location);
  Spec spec;
  try {
    spec = read_spec({rules, location}, stored.kernel, nullptr);
  } catch (const UnknownWordError& error) {
    const std::string_view cause = error.what();  // Its advice on spelling, after "; ", does not apply here.
    throw NewerSpecError(fmt::format("{} is from a newer release; upgrade warptune ({})", location,
                                     cause.substr(0, cause.rfind("; "))));
  }
  spec.location = location;
  if (stored.files.empty()) return spec;

  const JsonNode files = parse_json(stored.files, location);
  for (const Field& file : Field{files, location}.items(max_source_files)) {
    const std::vector<Field> pair = file.items();
    if (pair.size() != 2) file.fail("expected a file's name and text");
    spec.files.emplace(pair[0].text(), pair[1].text());
  }
  return spec;
}

}  // namespace warptune
