#include "tuner/compile/signature.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/compile/type_fit.hpp"

namespace warptune {

namespace {

/// One operand of a step, beside what the compiled code has in its place.
struct Pairing {
  const Operand* operand = nullptr;  ///< Null for a field of an array of structs.
  std::string place;                 ///< Such as "argument 2 of blur".
  std::string declared;              ///< The C++ type, or "" if that is unknown.
  ElementType field_type = ElementType::U8;
};

/// Collects the pairings of a job, and the first mistake in a size or an offset.
class SignatureComparison {
 public:
  SignatureComparison(const Job& job, const Image& image) : job_(job) {
    for (const Step* step : job.steps()) {
      if (step->kind != LaunchKind::Memset) add_step(*step, image.kernels.at(step->kernel));
    }
  }

  std::vector<Pairing> pairings;
  std::optional<std::string> mistake;
  std::vector<std::string> doubts;

 private:
  template <class... Details>
  void note_mistake(fmt::format_string<const Details&...> text, const Details&... details) {
    if (!mistake) mistake = fmt::format(text, details...);
  }

  void add_step(const Step& step, const CompiledKernel& kernel) {
    const std::vector<StepArgument> arguments = step.arguments();
    if (kernel.argument_bytes.size() != arguments.size()) {
      return note_mistake("{} takes {} arguments{}, but the spec passes {}", step.kernel,
                          kernel.argument_bytes.size(),
                          step.kind == LaunchKind::Function ? " and a stream" : "", arguments.size());
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const std::string place =
          fmt::format("argument {} of {}", i + 1, step.kernel.substr(0, step.kernel.find('<')));
      if (arguments[i].as_struct != nullptr) {
        add_struct(step, *arguments[i].as_struct, kernel.layout_of(i), kernel.argument_bytes[i], place);
        continue;
      }
      const Operand& operand = step.operands[arguments[i].operand];
      add_operand(operand, kernel.argument_bytes[i],
                  {&operand, place, i < kernel.argument_types.size() ? kernel.argument_types[i] : ""});
      const auto* buffer = std::get_if<std::size_t>(&operand);
      if (const StructLayout* layout = kernel.layout_of(i); layout != nullptr && buffer != nullptr)
        add_items(job_.buffers[*buffer], *layout, place);
    }
  }

  void add_operand(const Operand& operand, std::int64_t declared_bytes, Pairing pairing) {
    if (declared_bytes == size_of(operand)) return pairings.push_back(std::move(pairing));
    const auto* buffer = std::get_if<std::size_t>(&operand);
    note_mistake("{} has {} bytes, but the spec passes {}", pairing.place, declared_bytes,
                 buffer != nullptr ? "a pointer to '" + job_.buffers[*buffer].name + "'"
                                   : fmt::format("a value of {} bytes", size_of(operand)));
  }

  void add_struct(const Step& step, const StructArgument& passed, const StructLayout* layout,
                  std::int64_t bytes, const std::string& place) {
    const bool is_compilers = layout != nullptr && layout->covers(passed);
    if (!is_compilers && bytes != passed.bytes) {
      note_mistake(
          "{} has {} bytes, but the fields of '{}' make {}. If they all have their names in the source, the "
          "compiler lays them out",
          place, bytes, passed.name, passed.bytes);
    } else if (bytes > passed.bytes) {
      doubts.push_back(
          fmt::format("{} has {} bytes, but the fields of '{}' make only {}; the others are zero", place,
                      bytes, passed.name, passed.bytes));
    }
    for (std::size_t i = 0; layout != nullptr && i < passed.members.size(); ++i) {
      const auto& [path, offset] = passed.members[i];
      const auto found = layout->members.find(path);
      if (found == layout->members.end()) continue;
      const Operand& operand = step.operands[passed.first_operand + i];
      const std::string member_place = fmt::format("the field '{}' of {}", path, place);
      if (!is_compilers && found->second.offset != offset)
        note_mistake("{} is at byte {}, but the spec's fields put it at {}", member_place,
                     found->second.offset, offset);
      add_operand(operand, found->second.bytes, {&operand, member_place, found->second.type});
    }
  }

  void add_items(const Buffer& array, const StructLayout& layout, const std::string& place) {
    // A pointer to bytes or to void says nothing about the items.
    if (layout.bytes > 1 && layout.bytes != array.components) {
      note_mistake(
          "{} points to items of {} bytes, but the fields of '{}' make {}. Check the fields and their "
          "'alignment'",
          place, layout.bytes, array.name, array.components);
    }
    for (const ItemField& field : array.fields) {
      const auto found = layout.members.find(field.path);
      if (found == layout.members.end()) continue;
      const auto& [offset, bytes, type] = found->second;
      const std::string field_place = fmt::format("the field '{}' of {}", field.path, place);
      if (offset != field.offset || bytes != field.bytes())
        note_mistake("{} has {} bytes at byte {}, but the spec gives it {} at {}", field_place, bytes, offset,
                     field.bytes(), field.offset);
      pairings.push_back({nullptr, field_place, type, field.type});
    }
  }

  const Job& job_;
};

/// Describes what the spec passes if that fits as well as `fit` says, and otherwise returns "".
std::string passed_with(TypeFit fit, const Pairing& pairing, const Job& job) {
  const DeclaredType declared = declared_type(pairing.declared);
  if (pairing.operand == nullptr) {
    const bool differs = declared.layout && declared.layout->type != pairing.field_type &&
                         (is_float(declared.layout->type) || is_float(pairing.field_type));
    return differs && fit == TypeFit::Wrong ? std::string(name_of(pairing.field_type)) : "";
  }
  if (const auto* scalar = std::get_if<ScalarOperand>(pairing.operand))
    return scalar_fit(*scalar, declared) == fit ? fmt::format("a scalar of {}", name_of(scalar->type)) : "";
  if (std::holds_alternative<Texture>(*pairing.operand))
    return declared.pointer && fit == TypeFit::Wrong ? "a texture" : "";
  const auto* index = std::get_if<std::size_t>(pairing.operand);
  if (index == nullptr || array_fit(job.buffers[*index], declared) != fit) return "";
  return fmt::format("'{}', an array of {}", job.buffers[*index].name, name_of(job.buffers[*index].type));
}

/// Describes each argument that fits its kernel as well as `fit` says, once.
std::vector<std::string> arguments_with(TypeFit fit, const SignatureComparison& comparison, const Job& job) {
  std::vector<std::string> found;
  for (const Pairing& pairing : comparison.pairings) {
    const std::string passed = passed_with(fit, pairing, job);
    if (passed.empty()) continue;
    const std::string text =
        fmt::format("{} is '{}', but the spec passes {}", pairing.place, pairing.declared, passed);
    if (std::ranges::count(found, text) == 0) found.push_back(text);
  }
  return found;
}

}  // namespace

std::optional<std::string> argument_size_mismatch(const Job& job, const Image& image) {
  return SignatureComparison(job, image).mistake;
}

std::optional<std::string> signature_mismatch(const Job& job, const Image& image) {
  const SignatureComparison comparison(job, image);
  if (comparison.mistake) return comparison.mistake;
  const std::vector<std::string> mistakes = arguments_with(TypeFit::Wrong, comparison, job);
  if (mistakes.empty()) return std::nullopt;
  return mistakes.front() + ". Check the arguments' types and their order";
}

std::vector<std::string> signature_doubts(const Job& job, const Image& image) {
  const SignatureComparison comparison(job, image);
  std::vector<std::string> doubts = arguments_with(TypeFit::Doubtful, comparison, job);
  doubts.insert(doubts.end(), comparison.doubts.begin(), comparison.doubts.end());
  return doubts;
}

}  // namespace warptune
