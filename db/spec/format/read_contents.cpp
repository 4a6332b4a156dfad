#include "db/spec/format/read_contents.hpp"

#include "db/spec/format/data_path.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/job.hpp"

namespace warptune {

ContentsReader::ContentsReader(const Field& root, const NameTable& names, const SourceGatherer* sources)
    : names_(names), sources_(sources) {
  if (const auto field = root.find("tolerance")) shared_tolerance_ = tolerance(*field);
}

void ContentsReader::read(const Field& field, Argument& argument) const {
  if (const auto given = field.find("fill")) argument.fill = fill(*given, argument.type);
  if (const auto given = field.find("allow_nan")) argument.allow_nan = given->flag();
  if (const auto given = field.find("expected")) argument.expected = data_file(*given);
  if (const auto given = field.find("tolerance")) {
    argument.tolerance = tolerance(*given);
  } else if (is_compared(argument.role) && !argument.tolerance) {
    argument.tolerance = shared_tolerance_;
  }
}

Expression ContentsReader::element(const Field& field, const TextTemplate& type, AllowedNames allowed) const {
  Expression value = names_.read(field, allowed);
  if (value.names().empty() && type.names().empty()) {
    field.located([&] {
      return encode_element(parse_element_layout(type.expand({})).value().type, value.evaluate({}));
    });
  }
  return value;
}

std::string ContentsReader::data_file(const Field& field) const {
  if (sources_ == nullptr) return field.text();
  std::string path = sources_->data_file(field);
  if (depends_on_problem(path)) names_.read_template(field, AllowedNames::Problem);
  return path;
}

Fill ContentsReader::fill(const Field& field, const TextTemplate& type) const {
  constexpr std::array named_fills{Fill::Kind::Random, Fill::Kind::Permutation, Fill::Kind::Normal};
  if (field.is(JsonKind::String)) return {named_fills.at(field.choice(spec_keys::fill_words))};
  field.allow_only(spec_keys::fill);
  const std::vector<Field> members = field.members();
  if (members.size() != 1) field.fail("expected exactly one of random, normal, constant, index and file");
  const Field& how = members.front();
  if (how.key() == "constant")
    return {.kind = Fill::Kind::Constant, .value = element(how, type, AllowedNames::Problem)};
  if (how.key() == "index")
    return {.kind = Fill::Kind::Index, .value = element(how, type, AllowedNames::ProblemAndIndex)};
  if (how.key() == "file") return {.kind = Fill::Kind::File, .path = data_file(how)};

  if (how.key() == "normal") return normal_fill(how);

  const std::vector<Field> ends = how.items();
  if (ends.size() != 2) how.fail("expected [low, high]");
  Fill random{Fill::Kind::Random, names_.read_number(ends[0], AllowedNames::Problem),
              names_.read_number(ends[1], AllowedNames::Problem)};
  if (random.low.names().empty() && random.high.names().empty() &&
      random.low.number({}) >= random.high.number({})) {
    how.fail("the range is empty: it holds its low end but not its high end");
  }
  return random;
}

Fill ContentsReader::normal_fill(const Field& field) const {
  const std::vector<Field> numbers = field.items();
  if (numbers.size() != 2) field.fail("expected [mean, standard deviation]");
  Fill normal{.kind = Fill::Kind::Normal,
              .mean = names_.read_number(numbers[0], AllowedNames::Problem),
              .deviation = names_.read_number(numbers[1], AllowedNames::Problem)};
  if (normal.deviation.names().empty() && normal.deviation.number({}) <= 0)
    numbers[1].fail("the standard deviation must be above zero");
  return normal;
}

Tolerance ContentsReader::tolerance(const Field& field) const {
  field.allow_only(spec_keys::tolerance);
  const auto part = [&](std::string_view key) {
    const auto given = field.find(key);
    if (!given) return Expression{};
    Expression amount = names_.read_number(*given, AllowedNames::Problem);
    if (amount.names().empty() && amount.number({}) < 0) given->fail("a tolerance cannot be negative");
    return amount;
  };
  return {part("absolute"), part("relative"), part("total")};
}

}  // namespace warptune
