#include "db/lookup/abi/answer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/lookup/c_boundary.hpp"

using warptune::guarded;
using warptune::require_argument;

namespace {

warptune::Bindings::Entry const& parameter_at(const warptune_answer& answer, std::size_t index) {
  return answer.choice.config.begin()[static_cast<std::ptrdiff_t>(index)];
}

std::size_t position_of(const warptune_answer* answer, const char* name, const void* value) {
  require_argument(answer != nullptr && name != nullptr && value != nullptr, "an argument is null");
  const warptune::Config& config = answer->choice.config;
  const auto found = std::ranges::find(config, name, &warptune::Bindings::Entry::first);
  if (found != config.end()) return static_cast<std::size_t>(found - config.begin());
  throw warptune::InputError(fmt::format("{} has no parameter '{}'", answer->choice.kernel, name));
}

[[noreturn]] void refuse_kind(const char* name, const warptune::Value& value, const char* kind) {
  throw warptune::InputError(fmt::format("{} is {}, which is not {}", name, warptune::to_text(value), kind));
}

const char* made_text(const warptune_answer* answer, std::string warptune_answer::Texts::* member) {
  const char* text = "";
  if (answer != nullptr) guarded([&] { text = (answer->texts().*member).c_str(); });
  return text;
}

}  // namespace

warptune_answer::warptune_answer(warptune::Choice chosen, const std::shared_ptr<const warptune::CallLog>& log)
    : choice(std::move(chosen)), counter(warptune::CallCounter::make(log, choice)) {
  for (const warptune::Step& step : choice.job.timed) {
    warptune_geometry& geometry = launches.emplace_back();
    geometry.kernel = step.kernel.c_str();
    std::ranges::copy(step.grid, geometry.grid);
    std::ranges::copy(step.block, geometry.block);
    geometry.shared_bytes = step.shared_bytes;
    geometry.repeat = step.repeat;
    geometry.kind = static_cast<warptune_launch_kind>(step.kind);
    std::ranges::copy(step.attributes.cluster, geometry.cluster);
    geometry.cooperative = step.attributes.cooperative;
    geometry.dependent = step.attributes.dependent;
    geometry.fit_grid = step.attributes.fit_grid;
    geometry.carveout = static_cast<std::int32_t>(step.attributes.carveout.value_or(-1));
  }
}

const warptune_answer::Texts& warptune_answer::texts() const {
  const std::lock_guard lock(mutex_);
  if (!texts_) {
    Texts made{choice.source ? to_text(choice.source->run.problem) : "", to_defines(choice), to_json(choice)};
    for (const auto& [name, value] : choice.config) made.values.push_back(warptune::to_text(value));
    if (choice.source && choice.source->checked_sizes) {
      for (const warptune::Problem& size : *choice.source->checked_sizes)
        made.checked_sizes.push_back(to_text(size));
    }
    texts_ = std::move(made);
  }
  return *texts_;
}

void warptune_answer_free(warptune_answer* answer) {
  if (answer != nullptr && answer->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete answer;
}

warptune_match warptune_answer_match(const warptune_answer* answer) {
  return answer != nullptr ? static_cast<warptune_match>(answer->choice.match) : WARPTUNE_MATCH_DEFAULT;
}

double warptune_answer_distance(const warptune_answer* answer) {
  return answer != nullptr ? answer->choice.distance().value_or(-1) : -1;
}

double warptune_answer_time_us(const warptune_answer* answer) {
  return answer != nullptr && answer->choice.source ? answer->choice.source->timing.median_us : 0;
}

double warptune_answer_kernel_time_us(const warptune_answer* answer) {
  return answer != nullptr && answer->choice.source ? answer->choice.source->kernel_time_us.value_or(0) : 0;
}

double warptune_answer_max_error(const warptune_answer* answer) {
  return answer != nullptr && answer->choice.source ? answer->choice.source->max_error.value_or(-1) : -1;
}

int64_t warptune_answer_checked_size_count(const warptune_answer* answer) {
  if (answer == nullptr || !answer->choice.source || !answer->choice.source->checked_sizes) return -1;
  return std::ssize(*answer->choice.source->checked_sizes);
}

const char* warptune_answer_checked_size(const warptune_answer* answer, size_t index) {
  const char* text = nullptr;
  if (std::cmp_less(index, warptune_answer_checked_size_count(answer)))
    guarded([&] { text = answer->texts().checked_sizes[index].c_str(); });
  return text;
}

size_t warptune_answer_caveat_count(const warptune_answer* answer) {
  return answer != nullptr ? answer->choice.caveats.size() : 0;
}

const char* warptune_answer_caveat(const warptune_answer* answer, size_t index) {
  return index < warptune_answer_caveat_count(answer) ? answer->choice.caveats[index].c_str() : nullptr;
}

const char* warptune_answer_source_gpu(const warptune_answer* answer) {
  return answer != nullptr && answer->choice.source ? answer->choice.source->run.gpu.name.c_str() : "";
}

const char* warptune_answer_source_size(const warptune_answer* answer) {
  return made_text(answer, &warptune_answer::Texts::source_size);
}

int warptune_answer_stale(const warptune_answer* answer) {
  return answer != nullptr && !answer->choice.stale_reason.empty() ? 1 : 0;
}

const char* warptune_answer_stale_reason(const warptune_answer* answer) {
  return answer != nullptr ? answer->choice.stale_reason.c_str() : "";
}

const char* warptune_answer_toolchain_change(const warptune_answer* answer) {
  return answer != nullptr ? answer->choice.toolchain_change.c_str() : "";
}

size_t warptune_answer_parameter_count(const warptune_answer* answer) {
  return answer != nullptr ? answer->choice.config.size() : 0;
}

const char* warptune_answer_parameter_name(const warptune_answer* answer, size_t index) {
  return index < warptune_answer_parameter_count(answer) ? parameter_at(*answer, index).first.c_str()
                                                         : nullptr;
}

warptune_status warptune_answer_int(const warptune_answer* answer, const char* name, int64_t* value) {
  return guarded([&] {
    const std::size_t position = position_of(answer, name, value);
    const warptune::Value& held = parameter_at(*answer, position).second;
    if (const auto* integer = std::get_if<std::int64_t>(&held)) {
      *value = *integer;
    } else if (const auto* flag = std::get_if<bool>(&held)) {
      *value = *flag ? 1 : 0;
    } else {
      refuse_kind(name, held, "an integer");
    }
  });
}

warptune_status warptune_answer_float(const warptune_answer* answer, const char* name, double* value) {
  return guarded([&] {
    const std::size_t position = position_of(answer, name, value);
    const warptune::Value& held = parameter_at(*answer, position).second;
    const std::optional<double> number = warptune::as_number(held);
    if (!number) refuse_kind(name, held, "a number");
    *value = *number;
  });
}

warptune_status warptune_answer_text(const warptune_answer* answer, const char* name, const char** value) {
  return guarded([&] {
    const std::size_t position = position_of(answer, name, value);
    *value = answer->texts().values[position].c_str();
  });
}

size_t warptune_answer_launch_count(const warptune_answer* answer) {
  return answer != nullptr ? answer->launches.size() : 0;
}

const warptune_geometry* warptune_answer_launch(const warptune_answer* answer, size_t index) {
  return index < warptune_answer_launch_count(answer) ? &answer->launches[index] : nullptr;
}

const char* warptune_answer_defines(const warptune_answer* answer) {
  return made_text(answer, &warptune_answer::Texts::defines);
}

const char* warptune_answer_json(const warptune_answer* answer) {
  return made_text(answer, &warptune_answer::Texts::json);
}
