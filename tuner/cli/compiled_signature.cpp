#include "tuner/cli/compiled_signature.hpp"

#include "db/base/error.hpp"
#include "db/spec/legality.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/compile/type_fit.hpp"

namespace warptune {
namespace {

using Kind = Declaration::Kind;

void add_paths(const Declaration& owner, const std::string& prefix, std::vector<std::string>& paths) {
  for (const Declaration& member : owner.members) {
    paths.push_back(prefix + member.name);
    add_paths(member, prefix + member.name + '.', paths);
  }
}

/// `bytes` is the size of the value, or of what it points to, or zero if that is unknown.
void take_type(Declaration& declaration, const std::string& type, std::int64_t bytes) {
  const DeclaredType declared = declared_type(type);
  declaration.is_pointer = declared.pointer && !type.ends_with('&');
  declaration.is_const = type.find("const*") != std::string::npos;
  declaration.bytes = bytes;
  // To the compiler, a texture object is only an integer.
  if (declaration.kind == Kind::Texture) return;
  if (declared.layout) {
    declaration.kind = Kind::Numbers;
    declaration.layout = *declared.layout;
    declaration.members.clear();
    if (!declaration.is_pointer && bytes > 0)
      declaration.layout.components = bytes / static_cast<std::int64_t>(size_of(declared.layout->type));
  } else if (type.starts_with("CUtensorMap") && !declaration.is_pointer) {
    declaration.kind = Kind::TensorMap;
  } else if (declaration.kind != Kind::Struct) {
    declaration.kind = Kind::Unknown;
  }
}

/// Drops the members that the compiler does not see, such as private ones.
void take_members(Declaration& owner, const std::string& prefix, const StructLayout& layout) {
  std::erase_if(owner.members,
                [&](const Declaration& member) { return !layout.members.contains(prefix + member.name); });
  for (Declaration& member : owner.members) {
    const StructLayout::Member& seen = layout.members.at(prefix + member.name);
    take_type(member, seen.type, declared_type(seen.type).pointer ? 0 : seen.bytes);
    member.offset = seen.offset;
    take_members(member, prefix + member.name + '.', layout);
  }
  if (owner.kind == Kind::Struct && owner.members.empty()) owner.kind = Kind::Unknown;
}

/// The program asks about every argument. The text may have missed some, for example those of a macro.
Program questioning_program(const Spec& draft, const std::vector<Declaration>& parameters, int arch) {
  constexpr std::size_t spare_questions = 8;
  const Bindings scope = make_scope(draft, typical_gpu(arch), default_problem(draft), default_config(draft));
  Program program = make_program(draft, scope, {}, arch);
  const std::string name = draft.launches[0].kernel.expand(scope);
  const bool is_function = draft.launches[0].kind == LaunchKind::Function;
  (is_function ? program.functions : program.kernels).push_back(name);
  if (is_function) program.compiler = Compiler::Nvcc;
  for (std::size_t i = 0; i < parameters.size() + spare_questions; ++i) {
    LayoutQuestion& question = program.layouts.emplace_back(LayoutQuestion{name, i});
    if (i < parameters.size()) add_paths(parameters[i], "", question.paths);
  }
  return program;
}

}  // namespace

Compiler correct_by_compiling(const Spec& draft, std::vector<Declaration>& parameters) {
  constexpr int arch = 90;
  Program program = questioning_program(draft, parameters, arch);
  CompilePool pool(1);
  Compiled compiled = pool.compile(program).get();
  const std::string first_log = compiled.log;
  if (!compiled.image && program.compiler == Compiler::Nvrtc) {
    program.compiler = Compiler::Nvcc;
    compiled = pool.compile(program).get();
  }
  if (!compiled.image) throw Error(compiled.inconclusive ? first_log : compiled.log);
  const CompiledKernel& kernel = compiled.image->kernels.begin()->second;
  if (kernel.argument_types.size() != kernel.argument_bytes.size()) throw Error("it cannot name them");

  // The names in the text belong to other arguments if their number is wrong.
  const bool has_names = parameters.size() == kernel.argument_types.size();
  if (!has_names) parameters.assign(kernel.argument_types.size(), {});
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const StructLayout layout = kernel.layout_of(i) != nullptr ? *kernel.layout_of(i) : StructLayout{};
    if (!has_names) parameters[i].type = kernel.argument_types[i];
    take_type(parameters[i], kernel.argument_types[i], layout.bytes);
    take_members(parameters[i], "", layout);
  }
  return program.compiler;
}

}  // namespace warptune
