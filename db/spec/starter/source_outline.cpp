#include "db/spec/starter/source_outline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "db/base/error.hpp"
#include "db/base/transformed.hpp"
#include "db/base/words.hpp"
#include "db/expr/expression.hpp"

namespace warptune {
namespace {

bool is_stream(const Declaration& parameter) {
  return parameter.type == "cudaStream_t" || parameter.type == "CUstream";
}

/// Adds a kernel, or a host function whose last parameter is a stream.
void add_function(Tokens head, Tokens body, const std::string& prefix, SourceOutline& outline) {
  KernelOutline kernel{.is_host_function = position_of(head, "__global__") == head.size()};
  for (std::size_t i = 1; i < head.size() && kernel.name.empty(); ++i) {
    const std::string_view before = head[i - 1].text;
    if (head[i].text != "(" && head[i].text != "<") continue;
    const Tokens inside = bracketed(head, i);
    if (before == "template") {
      kernel.template_parameters = read_parameters(inside);
    } else if (is_attribute(before)) {
      kernel.attributes.emplace(before, transformed(split_at_commas(inside), spelled));
    } else if (head[i].text == "(" && head[i - 1].is_identifier()) {
      kernel.name = prefix + std::string{before};
      kernel.parameters = read_parameters(inside);
    }
    i += inside.size() + 1;
  }
  for (const Declaration& parameter : kernel.parameters) outline.parameter_names.insert(parameter.name);
  if (kernel.is_host_function) {
    if (kernel.parameters.empty() || !is_stream(kernel.parameters.back())) return;
    kernel.parameters.pop_back();
  }
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (!body[i].is_identifier()) continue;
    kernel.uses.emplace(body[i].text);
    if (i + 2 < body.size() && body[i + 1].text == ".")
      kernel.uses.insert(std::string{body[i].text} + "." + std::string{body[i + 2].text});
  }
  if (!kernel.name.empty())
    (kernel.is_host_function ? outline.host_functions : outline.kernels).push_back(std::move(kernel));
}

/// Adds the struct that `head` begins, and returns whether it does begin one. `after` follows its body.
bool add_struct(Tokens head, Tokens body, Tokens after, SourceOutline& outline) {
  if (head.size() > 1 && head[0].text == "template")
    head = head.subspan(std::min(bracketed(head, 1).size() + 3, head.size()));
  const bool is_typedef = !head.empty() && head[0].text == "typedef";
  head = head.subspan(is_typedef ? 1 : 0);
  if (head.empty() || (head[0].text != "struct" && head[0].text != "class")) return false;
  // The members of a base class are not in the body.
  if (position_of(head, ":") < head.size()) return true;
  if (head.size() > 1 && head.back().is_identifier())
    outline.structs.emplace(head.back().text, read_members(body));
  if (is_typedef && !after.empty()) outline.structs.emplace(after[0].text, read_members(body));
  return true;
}

void add_statement(Tokens tokens, const std::string& prefix, SourceOutline& outline) {
  Declaration declaration = read_declaration(tokens);
  if (declaration.name.empty()) return;
  if (tokens[0].text == "typedef") {
    outline.aliases.emplace(declaration.name, declaration.type);
  } else if (tokens[0].text == "using") {
    const std::size_t equals = position_of(tokens, "=");
    if (equals < tokens.size())
      outline.aliases.emplace(declaration.name, read_declaration(tokens.subspan(equals + 1)).type);
  } else if (position_of(tokens, "__constant__") == tokens.size()) {
    outline.variables.emplace(declaration.name, declaration.initializer);
  } else if (position_of(tokens, "=") == tokens.size()) {
    declaration.name = prefix + declaration.name;
    outline.constants.push_back(std::move(declaration));
  }
}

/// Adds the declarations outside functions and classes, including those in namespaces and extern "C" blocks.
void add_declarations(Tokens code, SourceOutline& outline) {
  constexpr std::size_t longest_prefix = 1000;
  std::string prefix;
  std::vector<std::size_t> outer_lengths;
  std::size_t start = 0;
  for (std::size_t i = 0; i < code.size() && prefix.size() < longest_prefix; ++i) {
    const std::string_view text = code[i].text;
    if (text != ";" && text != "{" && text != "}") continue;
    const Tokens head = code.subspan(start, i - start);
    const std::size_t keyword = position_of(head, "namespace");
    if (text == ";") {
      add_statement(head, prefix, outline);
    } else if (text == "}") {
      prefix.resize(outer_lengths.empty() ? 0 : outer_lengths.back());
      if (!outer_lengths.empty()) outer_lengths.pop_back();
    } else if (keyword < head.size() || (head.size() == 2 && head[0].text == "extern")) {
      outer_lengths.push_back(prefix.size());
      for (const SourceToken& token : head.subspan(keyword)) {
        if (token.is_identifier() && token.text != "namespace" && token.text != "inline")
          prefix.append(token.text).append("::");
      }
    } else {
      const Tokens body = bracketed(code, i);
      i += body.size() + 1;
      if (!add_struct(head, body, code.subspan(std::min(i + 1, code.size())), outline))
        add_function(head, body, prefix, outline);
    }
    start = i + 1;
  }
}

/// Returns whether the directive opens a branch that is taken if `name` is not defined.
bool tests_absence(const Directive& directive, std::string_view name) {
  const Tokens operands = directive.operands;
  const bool negated =
      directive.name == "ifndef" || (directive.name == "if" && position_of(operands, "!") < operands.size());
  return negated && position_of(operands, name) < operands.size();
}

void add_macros(const std::vector<Directive>& directives, SourceOutline& outline,
                std::set<std::string_view>& declared) {
  std::vector<const Directive*> open;
  for (const Directive& directive : directives) {
    open.resize(directive.depth);
    if (directive.name.starts_with("if")) open.push_back(&directive);
    if (directive.name != "define" || directive.operands.empty()) continue;
    const Tokens operands = directive.operands;
    const std::string_view name = operands[0].text;
    const bool takes_arguments = operands.size() > 1 && operands[1].text == "(" &&
                                 operands[1].text.data() == name.data() + name.size();
    if (!declared.insert(name).second || takes_arguments || operands.size() == 1) continue;
    const bool for_kernel_tuner = !open.empty() && tests_absence(*open.back(), "kernel_tuner");
    const bool overridable = for_kernel_tuner || (!open.empty() && tests_absence(*open.back(), name));
    outline.macros.push_back(
        {std::string{name}, spelled(operands.subspan(1)), overridable, for_kernel_tuner});
  }
}

void add_undeclared(const ScannedSource& source, std::set<std::string_view> declared,
                    SourceOutline& outline) {
  const Tokens code = source.code;
  for (std::size_t i = 1; i + 1 < code.size(); ++i) {
    const bool assigned = code[i + 1].text == "=" && (i + 2 == code.size() || code[i + 2].text != "=");
    const bool follows_type = code[i - 1].is_identifier() && code[i - 1].text != "return";
    const bool is_member = code[i - 1].text == "." || code[i - 1].text == "::";
    const bool is_type = code[i + 1].is_identifier() || code[i].text.starts_with("thread_block");
    if (assigned || follows_type || is_member || is_type || is_qualifier(code[i].text) ||
        code[i + 1].text == "(")
      declared.insert(code[i].text);
  }
  declared.insert(outline.parameter_names.begin(), outline.parameter_names.end());
  const auto add_uses = [&](Tokens tokens) {
    for (const SourceToken& token : tokens) {
      if (token.is_identifier() && declared.insert(token.text).second)
        outline.undeclared.emplace_back(token.text);
    }
  };
  add_uses(code);
  for (const Directive& directive : source.directives) {
    const Tokens operands = directive.operands;
    if (directive.name == "if" || directive.name == "elif" || directive.name == "define") add_uses(operands);
    if (directive.name == "pragma" && operands.size() > 1 && operands[0].text == "unroll")
      add_uses(operands.subspan(1));
  }
}

/// Removes what stands between `#if 0` and the end of that branch.
void drop_disabled_code(ScannedSource& source) {
  std::map<int, int> last_lines;  // The key is a branch's first line.
  const Directive* opening = nullptr;
  for (const Directive& each : source.directives) {
    const bool ends_branch = each.name == "endif" || each.name.starts_with("el");
    if (opening != nullptr && ends_branch && each.depth == opening->depth + 1)
      last_lines.emplace(std::exchange(opening, nullptr)->line, each.line);
    if (opening == nullptr && each.name == "if" && spelled(each.operands) == "0") opening = &each;
  }
  const auto is_disabled = [&](const auto& item) {
    const auto next = last_lines.lower_bound(item.line);
    return next != last_lines.begin() && item.line < std::prev(next)->second;
  };
  std::erase_if(source.code, is_disabled);
  std::erase_if(source.directives, is_disabled);
}

/// Follows the source's aliases and macros to the name of a type.
std::string underlying_type(const SourceOutline& outline, std::string type) {
  for (int step = 0; step < 8 && !parse_element_layout(type) && !outline.structs.contains(type); ++step) {
    const auto macro = std::ranges::find(outline.macros, type, &MacroOutline::name);
    if (macro != outline.macros.end()) type = macro->replacement;
    if (const auto alias = outline.aliases.find(type); alias != outline.aliases.end()) type = alias->second;
  }
  return type;
}

/// `members_left` also ends a struct that seems to hold itself.
void resolve(const SourceOutline& outline, Declaration& declaration, bool is_member, int& members_left) {
  using Kind = Declaration::Kind;
  const std::string type = underlying_type(outline, declaration.type);
  // A type's words may be a namespace and a name, or a template and its arguments.
  auto defined = outline.structs.find(type.substr(type.rfind(' ') + 1));
  if (defined == outline.structs.end()) defined = outline.structs.find(type.substr(0, type.find(' ')));
  const auto length = integer_in(
      outline, declaration.extents.empty() ? "1" : "(" + joined(declaration.extents, ") * (") + ")");
  if (defined != outline.structs.end()) {
    members_left -= static_cast<int>(defined->second.size());
    if (members_left < 0 || length != 1 || defined->second.empty() || (is_member && declaration.is_pointer))
      return;
    declaration.kind = Kind::Struct;
    declaration.members = defined->second;
    for (Declaration& member : declaration.members) resolve(outline, member, true, members_left);
  } else if (const auto layout = parse_element_layout(type); layout && length > 0 && length < 1 << 20) {
    declaration.kind = Kind::Numbers;
    declaration.layout = {layout->type, layout->components * *length};
  } else if (!declaration.is_pointer && length == 1) {
    if (type == "cudaTextureObject_t" || type == "CUtexObject") declaration.kind = Kind::Texture;
    if (type == "CUtensorMap") declaration.kind = Kind::TensorMap;
  }
}

}  // namespace

SourceOutline outline_source(std::string_view source) {
  ScannedSource scanned = scan_source(source);
  drop_disabled_code(scanned);
  SourceOutline outline;
  std::set<std::string_view> macro_names;
  add_declarations(scanned.code, outline);
  add_macros(scanned.directives, outline, macro_names);
  add_undeclared(scanned, std::move(macro_names), outline);
  return outline;
}

SourceOutline outline_files(const std::map<std::string, std::string>& files, const std::string& source) {
  std::string text = files.at(source);
  for (const auto& [name, header] : files) {
    if (name != source) text.append("\n").append(header);
  }
  std::erase(text, '\0');
  return outline_source(text);
}

const KernelOutline& kernel_in(const SourceOutline& outline, const std::string& source,
                               const std::string& kernel) {
  const std::vector<std::string> names = transformed(outline.kernels, &KernelOutline::name);
  for (const std::vector<KernelOutline>* list : {&outline.kernels, &outline.host_functions}) {
    const auto chosen = std::ranges::find_if(*list, [&](const KernelOutline& each) {
      return kernel.empty() || each.name == kernel || each.name.ends_with("::" + kernel);
    });
    if (chosen != list->end()) return *chosen;
  }
  if (names.empty()) throw InputError(fmt::format("{} defines no __global__ function", source));
  throw InputError(fmt::format("{} has no kernel '{}' (it has {}){}", source, kernel, joined(names),
                               suggestion(kernel, names)));
}

Declaration resolved(const SourceOutline& outline, Declaration declaration) {
  int members_left = 100;
  resolve(outline, declaration, false, members_left);
  return declaration;
}

std::string without_integer_suffixes(const std::string& text) {
  std::string plain;
  for (const SourceToken& token : scan_source(text).code) {
    const bool is_number = std::isdigit(static_cast<unsigned char>(token.text[0])) != 0;
    const auto end = static_cast<std::size_t>(token.text.data() - text.data()) + token.text.size();
    plain += is_number ? token.text.substr(0, token.text.find_last_not_of("uUlL") + 1) : token.text;
    if (end < text.size() && text[end] == ' ') plain += ' ';
  }
  return plain;
}

std::optional<std::int64_t> integer_in(const SourceOutline& outline, const std::string& text, int depth) try {
  const Expression expression{without_integer_suffixes(text)};
  Bindings scope;
  for (const std::string& name : expression.names()) {
    const auto macro = std::ranges::find(outline.macros, name, &MacroOutline::name);
    const auto variable = outline.variables.find(name);
    const std::string inner = macro != outline.macros.end()         ? macro->replacement
                              : variable != outline.variables.end() ? variable->second
                                                                    : "";
    const auto value = depth > 0 && scope.size() < 4 ? integer_in(outline, inner, depth - 1) : std::nullopt;
    if (!value) return std::nullopt;
    scope.set(name, *value);
  }
  return expression.integer(scope);
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace warptune
