// Specs and T1 files, which start with a brace, and CUDA sources as `warptune init` reads them.

#include <cstdio>
#include <cstdlib>

#include "db/spec/format/spec_writer.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/job.hpp"
#include "db/spec/load/load.hpp"
#include "db/spec/starter/starter.hpp"

namespace warptune {
namespace {

/// Holds the same text under every short name.
class UniformFolder : public SpecFolder {
 public:
  explicit UniformFolder(std::string_view text) : text_(text) {}

  std::optional<std::string> find(const std::filesystem::path& path) const override {
    const std::string name = path.lexically_normal().string();
    return name.empty() || name.size() > 14 ? std::nullopt : std::optional{name};
  }
  std::string read(const std::string&) const override { return std::string{text_}; }

 private:
  std::string_view text_;
};

[[noreturn]] void report_finding(const char* what) {
  std::fprintf(stderr, "%s\n", what);
  std::abort();
}

/// Whatever is accepted must come back from a database as it went in.
void check_round_trip(const Spec& spec) {
  const std::string rules = write_spec(spec);
  try {
    if (write_spec(from_stored({spec.name, "", rules, ""})) != rules) report_finding(rules.c_str());
  } catch (const InputError& error) {
    report_finding(error.what());
  }
}

void fuzz_spec(std::string_view text) {
  const Spec spec = parse_spec(text, "fuzzed.json", UniformFolder{"template <int VEC> void f();"});
  if (!spec.unsupported.empty()) return;
  check_round_trip(spec);
  const Bindings scope = make_scope(spec, typical_gpu(90), spec.sizes.front().high, default_config(spec));
  macros(spec, scope);
  broken_limit(make_job(spec, scope), typical_gpu(90));
}

void fuzz_source(std::string_view text) {
  try {
    make_starter("k.cu", "", UniformFolder{text});
  } catch (const InputError& error) {
    if (std::string_view{error.what()}.starts_with("the new spec")) report_finding(error.what());
  }
}

}  // namespace
}  // namespace warptune

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view text{data, size};
  try {
    text.starts_with('{') ? warptune::fuzz_spec(text) : warptune::fuzz_source(text);
    return 0;
  } catch (const warptune::InputError&) {
    return 0;
  }
}
