#include "tuner/launch/dispatcher.hpp"

#include <fmt/core.h>

namespace warptune {
namespace {

// The plans are dropped at this number, so that a program that keeps launching new sizes does not grow
// without limit. Compiled code is kept.
constexpr std::size_t max_plans = 4096;

}  // namespace

Dispatcher::Dispatcher(DatabasePaths databases, LookupRequest question)
    : catalog_(std::move(databases), [this] { has_reloaded_ = true; }), question_(std::move(question)) {
  take_current_version();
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
  plans_.clear();
  has_reloaded_ = false;
}

bool Dispatcher::refresh() {
  catalog_.refresh();
  if (!has_reloaded_) return false;
  take_current_version();
  return true;
}

LaunchContext& Dispatcher::current_context() {
  if (!driver_) question_.driver = driver_.emplace().version();
  const Driver& driver = *driver_;
  CUcontext handle = nullptr;
  driver.check(driver.cuCtxGetCurrent(&handle), "finding the current context");
  if (handle == nullptr) {
    // This does what the CUDA runtime does on a new thread, and also keeps the context until the process
    // ends.
    CUdevice device = 0;
    driver.check(driver.cuDeviceGet(&device, 0), "finding GPU 0");
    handle = driver.enter_primary_context(device);
  }
  return contexts_.try_emplace(handle, driver, handle).first->second;
}

const std::shared_ptr<LaunchPlan>& Dispatcher::plan_for(const LaunchContext& context,
                                                        std::span<const std::int64_t> dimensions,
                                                        std::int64_t alignment) {
  key_.assign({reinterpret_cast<std::intptr_t>(&context), alignment});
  key_.insert(key_.end(), dimensions.begin(), dimensions.end());
  if (const auto found = plans_.find(key_); found != plans_.end()) return found->second;

  question_.device = context.gpu();
  question_.dimensions.assign(dimensions.begin(), dimensions.end());
  question_.alignment = alignment;
  auto plan =
      std::make_shared<LaunchPlan>(catalog_.use([&](Catalog& catalog) { return catalog.choose(question_); }));
  if (plans_.size() >= max_plans) plans_.clear();
  return plans_.emplace(key_, std::move(plan)).first->second;
}

void Dispatcher::launch(unsigned parts, std::span<const std::int64_t> dimensions,
                        std::span<const warptune_argument> arguments, CUstream stream) {
  LaunchContext& context = current_context();
  std::int64_t alignment = 0;
  const std::shared_ptr<LaunchPlan>* plan = &plan_for(context, dimensions, alignment);
  // This is a loop because the next configuration may need a stricter alignment of another array.
  while (const std::int64_t lesser = (*plan)->bind(arguments)) {
    if (alignment != 0 && lesser >= alignment) {
      throw InputError(fmt::format("no configuration of {} suits the arrays' alignment", spec_.name));
    }
    alignment = lesser;
    plan = &plan_for(context, dimensions, alignment);
  }
  LaunchPlan& chosen = **plan;
  chosen.check_arrays(parts, arguments);
  if (!chosen.job().attached()) context.load(chosen, spec_);
  context.assign_scratch(chosen, parts, stream);
  if (latest_ != *plan) latest_ = *plan;
  CudaStream queue(*driver_, stream);
  chosen.job().bind_arrays(parts, queue);
  chosen.job().queue(parts, queue);
}

}  // namespace warptune
