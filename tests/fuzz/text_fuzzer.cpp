// The parsers of short texts. The first byte picks one.

#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "db/base/error.hpp"
#include "db/expr/expression.hpp"
#include "db/model/gpu_names.hpp"
#include "db/model/problem.hpp"
#include "db/spec/load/array_file.hpp"

namespace warptune {
namespace {

Bindings fuzz_scope() {
  return {{"a", std::int64_t{12}}, {"b", -0.5}, {"c", true}, {"type", std::string{"f16"}}};
}

void fuzz_expression(std::string_view text) {
  const Expression expression{text,
                              {{"k", Value{std::int64_t{-3}}}, {"list", std::vector<Value>{0.5, "it's"}}}};
  const Bindings scope = fuzz_scope();
  const Value value = expression.evaluate(scope);

  std::vector<std::string> names;
  std::vector<Value> slots;
  for (const auto& [name, each] : scope) {
    names.push_back(name);
    slots.push_back(each);
  }
  if (expression.bind(names).evaluate(slots) != value) std::abort();
  if (Expression{literal_text(value)}.evaluate({}) != value) std::abort();
}

void fuzz_size(std::string_view text) {
  const Problem problem = parse_problem(text);
  parse_problem(to_text(problem), problem);
  parse_problem(text, {{{"rows", 1}, {"cols", 1}}, {{"type", "f32"}}});
}

/// A size that a person types must mean the same once it has been stored as text.
void check_stored(const Problem& typed) {
  try {
    if (parse_problem(to_text(typed)) != typed) std::abort();
  } catch (const InputError&) {
    std::abort();
  }
}

void fuzz_size_for_spec(std::string_view text) {
  const Problem base{{{"rows", 1}, {"cols", 1}}, {{"type", "f32"}, {"layout", "row"}}};
  const std::vector<std::vector<std::string>> values{{"f32", "f16", "i8"}, {"row", "Col", "2d"}};
  const Problem typed = parse_problem(text, base, values);
  spells_labels_of(text, typed);
  check_stored(typed);
}

void fuzz_gpu_name(std::string_view text) {
  const std::vector<Gpu> known{
      {.name = "NVIDIA H200"}, {.name = "NVIDIA H200 NVL"}, {.name = std::string{text}}};
  for (const Gpu& gpu : known) {
    const bool same = folded_gpu_name(gpu.name) == folded_gpu_name(text);
    if (name_fit(gpu.name, text) == NameFit::Name && !same) std::abort();
    name_fit(text, gpu.name);
  }
  parse_arch(text);
  arch_from_name(text);
  gpu_with_name(text, known);
  gpu_with_words(text, known);
}

void fuzz_array(std::string_view bytes) {
  std::istringstream stream{std::string{bytes}};
  if (read_array(stream, "array", ElementType::I16, 6).size() != 12) std::abort();
}

void fuzz_text(char which, std::string_view text) {
  if (which == 'e') fuzz_expression(text);
  if (which == 'l') Expression{text}.list(fuzz_scope());
  if (which == 't') TextTemplate{text}.expand(fuzz_scope());
  if (which == 's') fuzz_size(text);
  if (which == 'n') check_stored(parse_new_problem(text));
  if (which == 'k') fuzz_size_for_spec(text);
  if (which == 'g') fuzz_gpu_name(text);
  if (which == 'w') parse_bindings(text);
  if (which == 'a') fuzz_array(text);
}

}  // namespace
}  // namespace warptune

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    if (size > 0) warptune::fuzz_text(data[0], {data + 1, size - 1});
    return 0;
  } catch (const warptune::InputError&) {
    return 0;
  }
}
