#include "db/spec/legality.hpp"

#include "db/base/error.hpp"

namespace warptune {

std::variant<Job, Illegal> make_legal_job(const Spec& spec, const Gpu& gpu, const Bindings& scope) {
  try {
    if (const auto rule = broken_rule(spec, scope)) return Illegal{"it breaks the rule " + *rule};
    Job job = make_job(spec, scope);
    if (auto limit = broken_limit(job, gpu)) return Illegal{std::move(*limit)};
    return job;
  } catch (const InputError& error) {
    return Illegal{error.what()};
  }
}

bool is_legal(const Spec& spec, const Gpu& gpu, const Problem& problem, const Config& config) {
  return std::holds_alternative<Job>(make_legal_job(spec, gpu, make_scope(spec, gpu, problem, config)));
}

}  // namespace warptune
