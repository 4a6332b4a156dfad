#include "db/spec/starter/source_outline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "db/base/error.hpp"
#include "db/base/transformed.hpp"
#include "db/base/words.hpp"
#include "db/spec/format/source_scan.hpp"
#include "db/spec/format/spec_keys.hpp"

namespace warptune {
namespace {

using Tokens = std::span<const SourceToken>;

constexpr auto ignored_words = spec_keys::words(
    "volatile", "__restrict__", "__restrict", "restrict", "__grid_constant__", "struct", "static", "extern",
    "inline", "constexpr", "typedef", "using", "__constant__", "__device__", "std", "cuda", "::", "&");
constexpr auto attribute_words = spec_keys::words("__launch_bounds__", "__cluster_dims__", "__maxnreg__",
                                                  "__attribute__", "__align__", "alignas");
constexpr auto integer_words = spec_keys::words("char", "short", "int", "long");

bool is_among(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::size_t position_of(Tokens tokens, std::string_view text) {
  return std::ranges::find(tokens, text, &SourceToken::text) - tokens.begin();
}

/// Returns the tokens between the bracket at `opening` and its closing bracket, or the end if there is none.
Tokens bracketed(Tokens tokens, std::size_t opening) {
  const std::string_view open = tokens[opening].text;
  const std::string_view close = open == "(" ? ")" : open == "[" ? "]" : open == "<" ? ">" : "}";
  std::size_t end = opening + 1;
  for (int depth = 1; end < tokens.size(); ++end) {
    depth += tokens[end].text == open ? 1 : tokens[end].text == close ? -1 : 0;
    if (depth == 0) break;
  }
  return tokens.subspan(opening + 1, end - opening - 1);
}

std::string spelled(Tokens tokens) {
  std::string text;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool apart =
        i > 0 && tokens[i - 1].text.data() + tokens[i - 1].text.size() != tokens[i].text.data();
    text.append(apart ? " " : "").append(tokens[i].text);
  }
  return text;
}

/// Joins the words of a type. The different spellings of an integer type in C all give the same name.
std::string type_name(std::vector<std::string_view> words) {
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (has("short") || has("long")) std::erase(words, "int");
  if (has("signed") && words.size() == 1) return "int";
  std::erase(words, "signed");
  std::string name;
  for (const std::string_view word : words) name.append(name.empty() ? "" : " ").append(word);
  return name;
}

Declaration read_declaration(Tokens tokens) {
  Declaration declaration;
  const std::size_t equals = position_of(tokens, "=");
  if (equals < tokens.size()) declaration.initializer = spelled(tokens.subspan(equals + 1));
  std::vector<std::string_view> words;
  for (std::size_t i = 0; i < equals; ++i) {
    const std::string_view text = tokens[i].text;
    if (text == "[") {
      const Tokens extent = bracketed(tokens, i);
      declaration.extents.push_back(spelled(extent));
      declaration.is_pointer = true;
      i += extent.size() + 1;
    } else if (is_among(text, attribute_words) && i + 1 < equals) {
      i += bracketed(tokens, i + 1).size() + 2;
    } else if (text == "*") {
      declaration.is_pointer = true;
    } else if (text == "const") {
      declaration.is_const |= !declaration.is_pointer;
    } else if (tokens[i].is_identifier() && !is_among(text, ignored_words)) {
      words.push_back(text);
    }
  }
  if (!words.empty() && !is_among(words.back(), integer_words) &&
      (words.size() > 1 || tokens[0].text == "using")) {
    declaration.name = words.back();
    words.pop_back();
  }
  declaration.type = type_name(std::move(words));
  return declaration;
}

std::vector<Declaration> read_declarations(Tokens tokens) {
  std::vector<Declaration> declarations;
  std::size_t start = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view text = tokens[i].text;
    if (text == "(" || text == "[" || text == "<") i += bracketed(tokens, i).size() + 1;
    if (text != ",") continue;
    declarations.push_back(read_declaration(tokens.subspan(start, i - start)));
    start = i + 1;
  }
  const Tokens last = tokens.subspan(start);
  if (!last.empty() && spelled(last) != "void") declarations.push_back(read_declaration(last));
  return declarations;
}

void add_kernel(Tokens head, Tokens body, const std::string& prefix, SourceOutline& outline) {
  KernelOutline kernel;
  for (std::size_t i = 1; i < head.size() && kernel.name.empty(); ++i) {
    const std::string_view before = head[i - 1].text;
    if (head[i].text != "(" && head[i].text != "<") continue;
    const Tokens inside = bracketed(head, i);
    if (before == "template") {
      kernel.template_parameters = read_declarations(inside);
    } else if (head[i].text == "(" && head[i - 1].is_identifier() && !is_among(before, attribute_words)) {
      kernel.name = prefix + std::string{before};
      kernel.parameters = read_declarations(inside);
    }
    i += inside.size() + 1;
  }
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (!body[i].is_identifier()) continue;
    kernel.uses.emplace(body[i].text);
    if (i + 2 < body.size() && body[i + 1].text == ".")
      kernel.uses.insert(std::string{body[i].text} + "." + std::string{body[i + 2].text});
  }
  if (!kernel.name.empty()) outline.kernels.push_back(std::move(kernel));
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
      if (position_of(head, "__global__") < head.size()) add_kernel(head, body, prefix, outline);
      i += body.size() + 1;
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
    if (assigned || follows_type || is_member || code[i + 1].text == "(") declared.insert(code[i].text);
  }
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

}  // namespace

SourceOutline outline_source(std::string_view source) {
  const ScannedSource scanned = scan_source(source);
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
  if (names.empty()) throw InputError(fmt::format("{} defines no __global__ function", source));
  const auto chosen = std::ranges::find_if(outline.kernels, [&](const KernelOutline& each) {
    return kernel.empty() || each.name == kernel || each.name.ends_with("::" + kernel);
  });
  if (chosen != outline.kernels.end()) return *chosen;
  throw InputError(fmt::format("{} has no kernel '{}' (it has {}){}", source, kernel, joined(names),
                               suggestion(kernel, names)));
}

std::optional<ElementLayout> layout_in(const SourceOutline& outline, std::string type) {
  for (int step = 0; step < 8 && !parse_element_layout(type); ++step) {
    const auto macro = std::ranges::find(outline.macros, type, &MacroOutline::name);
    if (macro != outline.macros.end()) type = macro->replacement;
    if (const auto alias = outline.aliases.find(type); alias != outline.aliases.end()) type = alias->second;
  }
  return parse_element_layout(type);
}

}  // namespace warptune
