#include "tuner/launch/dispatcher.hpp"

#include <fmt/core.h>

#include "db/spec/format/stored_spec.hpp"
#include "db/spec/load/load.hpp"
#include "tuner/launch/c_rule.hpp"

namespace warptune {
namespace {

// The plans are dropped at this number, so that a program that keeps launching new sizes does not grow
// without limit. Compiled code is kept.
constexpr std::size_t max_plans = 4096;

/// A spec needs no database, so one that is named may then be missing.
DatabasePaths databases_for(DatabasePaths databases, const std::string& kernel) {
  if (names_a_spec(kernel)) databases.named = false;
  return databases;
}

bool knows_kernel(Catalog& catalog, const std::string& kernel) try {
  catalog.versions().find(kernel, "");
  return true;
} catch (const UnknownKernel&) {
  return false;
}

}  // namespace

Dispatcher::Dispatcher(DatabasePaths databases, LookupRequest question)
    : catalog_(databases_for(std::move(databases), question.kernel), [this] { has_reloaded_ = true; }),
      question_(std::move(question)) {
  has_callers_spec_ = names_a_spec(question_.kernel) && !catalog_.use([&](Catalog& catalog) {
    return knows_kernel(catalog, question_.kernel);
  });
  has_callers_spec_ ? take_callers_spec() : take_current_version();
  has_reloaded_ = false;
}

void Dispatcher::take_callers_spec() {
  spec_ = load_spec(question_.kernel);
  if (!spec_.unsupported.empty())
    throw InputError(fmt::format("{} cannot be launched: {}", spec_.name, spec_.unsupported));
  parse_problem(question_.size, spec_);
  checked_pins(spec_, question_.pins);
  std::string version = fingerprint(spec_);
  if (!question_.fingerprint.empty() && question_.fingerprint != version) {
    throw InputError(fmt::format("the request has the fingerprint {}, but that of {} is {}",
                                 question_.fingerprint, spec_.location, version));
  }
  if (std::error_code not_a_file; std::filesystem::exists(question_.kernel, not_a_file))
    spec_file_ = std::filesystem::absolute(question_.kernel);
  question_.kernel = spec_.name;
  question_.version = std::make_shared<const KernelVersion>(spec_, std::move(version));
}

void Dispatcher::take_current_version() {
  auto [version, spec] = catalog_.use([&](Catalog& catalog) {
    const auto found = catalog.versions().find(question_.kernel, question_.fingerprint);
    if (!found) {
      throw NoAnswer(fmt::format("{} has only imported results, and no source to launch", question_.kernel));
    }
    return std::pair(found, catalog.versions().with_sources(*found));
  });
  parse_problem(question_.size, spec);
  checked_pins(spec, question_.pins);
  question_.version = std::move(version);
  spec_ = std::move(spec);
}

void Dispatcher::set_rule(warptune_rule rule, void* context) {
  if (!has_callers_spec_) throw InputError("a rule needs a launcher that was created from a spec");
  if (!spec_.computed) throw InputError("a rule needs a spec with the key 'computed'");
  spec_.rule = caller_rule(spec_, rule, context);
  question_.version = std::make_shared<const KernelVersion>(spec_, question_.version->fingerprint);
  plans_.clear();
}

bool Dispatcher::refresh() {
  catalog_.refresh();
  if (!has_reloaded_) return false;
  if (!has_callers_spec_) take_current_version();
  plans_.clear();
  has_reloaded_ = false;
  return true;
}

Devices& Dispatcher::devices() {
  if (!devices_) question_.driver = devices_.emplace().driver().version();
  return *devices_;
}

LaunchContext& Dispatcher::context_of(ContextScope& scope) {
  CUcontext handle = scope.context();
  return contexts_.try_emplace(handle, devices().driver(), handle).first->second;
}

const std::shared_ptr<LaunchPlan>& Dispatcher::plan_for(const LaunchContext& context,
                                                        std::span<const std::int64_t> dimensions,
                                                        std::int64_t alignment) {
  key_.assign({reinterpret_cast<std::intptr_t>(&context), alignment});
  key_.insert(key_.end(), dimensions.begin(), dimensions.end());
  if (const auto found = plans_.find(key_); found != plans_.end()) return found->second;

  require_rule(spec_);
  question_.device = context.gpu();
  question_.dimensions.assign(dimensions.begin(), dimensions.end());
  question_.alignment = alignment;
  auto plan =
      std::make_shared<LaunchPlan>(catalog_.use([&](Catalog& catalog) { return catalog.choose(question_); }));
  plan->counter() = CallCounter::make(log_, plan->choice(), spec_file_);
  if (plans_.size() >= max_plans) plans_.clear();
  return plans_.emplace(key_, std::move(plan)).first->second;
}

void Dispatcher::choose(std::span<const std::int64_t> dimensions) {
  ContextScope scope(devices());
  if (device_) scope.enter_device(*device_);
  latest_ = plan_for(context_of(scope), dimensions, 0);
}

void Dispatcher::launch(unsigned parts, std::span<const std::int64_t> dimensions,
                        std::span<const warptune_argument> arguments, CUstream stream) {
  ContextScope scope(devices());
  scope.enter_for_launch(device_, stream, arguments);
  LaunchContext& context = context_of(scope);
  std::int64_t alignment = 0;
  const std::shared_ptr<LaunchPlan>* plan = &plan_for(context, dimensions, alignment);
  const auto bind = [&](LaunchPlan& each) {
    // Only the compiler knows where the members of a struct are.
    if (each.takes_whole_struct(arguments)) context.compile(each, spec_);
    return each.bind(arguments);
  };
  // This is a loop because the next configuration may need a stricter alignment of another array.
  while (const std::int64_t lesser = bind(**plan)) {
    if (alignment != 0 && lesser >= alignment) {
      throw InputError(fmt::format("no configuration of {} suits the arrays' alignment", spec_.name));
    }
    alignment = lesser;
    plan = &plan_for(context, dimensions, alignment);
  }
  LaunchPlan& chosen = **plan;
  chosen.check_arrays(parts, arguments);
  context.prepare(chosen, spec_, parts, stream);
  if (latest_ != *plan) latest_ = *plan;
  CudaStream queue(devices().driver(), stream, context.textures());
  chosen.job().bind_arrays(parts, queue);
  chosen.job().queue(parts, queue);
  if (chosen.counter() && (parts & WARPTUNE_PART_TIMED) != 0) chosen.counter()->count();
}

}  // namespace warptune
