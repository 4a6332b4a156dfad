#include "tuner/tune_library/tune_call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/base/transformed.hpp"
#include "db/lookup/c_boundary.hpp"
#include "db/spec/load/load.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/launch/c_rule.hpp"
#include "tuner/tune_library/result_json.hpp"

namespace warptune {
namespace {

const warptune_tuning& checked(const warptune_tuning* tuning) {
  require_argument(tuning != nullptr, "the tuning is null");
  check_struct(tuning, tuning->struct_size, sizeof *tuning, "tuning", "WARPTUNE_TUNING");
  require_argument(tuning->budget_s >= 0 && std::isfinite(tuning->budget_s),
                   "the budget must be a time above zero");
  require_argument(tuning->timeout_s >= 0 && std::isfinite(tuning->timeout_s),
                   "the timeout must be a time above zero");
  require_argument(tuning->max_evals >= 0, "max_evals is negative");
  require_argument(tuning->samples >= 0, "samples is negative");
  require_argument(tuning->mean_loss >= 0 && tuning->worst_loss >= 0 && tuning->configs >= 0,
                   "mean_loss, worst_loss and configs must not be negative");
  require_argument(tuning->device >= 0, "the device is negative");
  return *tuning;
}

template <class Number>
std::optional<Number> unless_zero(Number number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

}  // namespace

TuneCall::TuneCall(const warptune_request* request, const warptune_tuning* tuning)
    : tuning_(checked(tuning)) {
  check_request(request);
  const LookupRequest question = to_lookup_request(*request);
  load(question.kernel);
  const Spec& spec = *options_.spec;
  const auto [low, high] = parse_size_range(question.size, spec);
  const SizeRange range{with_dimensions(low, question), with_dimensions(high, question)};
  if (range != SizeRange{}) options_.sizes = {to_text(range)};
  options_.goal = {unless_zero(tuning_.mean_loss).value_or(options_.goal.mean_loss),
                   unless_zero(tuning_.worst_loss).value_or(options_.goal.worst_loss),
                   unless_zero(tuning_.configs)};
  options_.pins = question.pins;
  options_.budget_s = unless_zero(tuning_.budget_s);
  options_.max_evals = unless_zero(tuning_.max_evals);
  if (tuning_.strategy != nullptr) options_.strategy = tuning_.strategy;
  options_.settings = {.cache = question.cache,
                       .objective = question.objective,
                       .seed = tuning_.seed,
                       .timeout_s = unless_zero(tuning_.timeout_s),
                       .details = {tuning_.samples, tuning_.energy != 0}};
  options_.device = tuning_.device;
  options_.use_mpi = false;
  options_.counters = tuning_.counters != 0;
  options_.fresh = tuning_.fresh != 0;

  std::optional<CallerData> data = data_.emplace(tuning_, spec).offer();
  require_argument(data || tuning_.outputs == nullptr, "`outputs` needs the caller's arguments");
  if (!data) return;
  if (tuning_.outputs != nullptr) data->judge = std::bind_front(&TuneCall::judge, this);
  data->judge_verifies = tuning_.judges_outputs != 0;
  data->values = [this](const Problem& size, const std::set<std::string>& zeroed) {
    return calling_thread_.call([&] { return data_->values(size, zeroed); });
  };
  data->release = [this] { calling_thread_.call([&] { data_->release(); }); };
  options_.data = std::make_shared<const CallerData>(std::move(*data));
}

void TuneCall::load(const std::string& spec) {
  Spec loaded = load_spec(spec, [this](std::string_view text) {
    if (tuning_.note != nullptr) tuning_.note(tuning_.context, std::string(text).c_str());
  });
  if (tuning_.rule != nullptr) {
    loaded.rule = [this, rule = caller_rule(loaded, tuning_.rule, tuning_.context)](const Bindings& scope) {
      if (cancelled_) throw Interrupted();
      return calling_thread_.call([&] { return rule(scope); });
    };
  }
  loaded.rule_accepts_all = tuning_.rule_accepts_all != 0;
  if (tuning_.source != nullptr) loaded.source_rule = std::bind_front(&TuneCall::source_text, this);
  options_.spec = std::make_shared<const Spec>(std::move(loaded));
}

std::string TuneCall::source_text(const Bindings& scope) {
  if (cancelled_) throw Interrupted();
  return calling_thread_.call([&]() -> std::string {
    const char* text = tuning_.source(tuning_.context, to_json(scope).c_str());
    if (text == nullptr) throw Error("the caller gave no source");
    return text;
  });
}

bool TuneCall::judge(const Config& config, const std::map<std::string, std::string>& outputs) {
  const std::vector<warptune_argument> arrays = transformed(outputs, [](const auto& each) {
    return warptune_argument{each.first.c_str(), each.second.data(), "u8", std::ssize(each.second)};
  });
  const int verdict = calling_thread_.call([&] {
    return tuning_.outputs(tuning_.context, to_json(config).c_str(), arrays.data(), arrays.size());
  });
  if (verdict < 0) throw Error("the caller could not check the outputs");
  return verdict == 0;
}

std::optional<double> TuneCall::report_result(const Result& result) {
  if (tuning_.result == nullptr || cancelled_) return std::nullopt;
  double cost = 0;
  const std::string json = candidate_details_json(result);
  if (calling_thread_.call([&] { return tuning_.result(tuning_.context, json.c_str(), &cost); }) != 0)
    cancelled_ = true;
  return cost > 0 && std::isfinite(cost) ? std::optional(cost) : std::nullopt;
}

TuneHooks TuneCall::hooks() {
  const auto keep_progress = [this](const Progress& now) {
    const std::lock_guard lock(progress_mutex_);
    progress_ = {now.evaluated, 0, std::isfinite(now.left_s) ? now.left_s : -1, now.best_us};
  };
  const auto note = [this](const std::string& text) {
    if (tuning_.note != nullptr) calling_thread_.call([&] { tuning_.note(tuning_.context, text.c_str()); });
  };
  return {keep_progress, note, [this] { return cancelled_.load(); },
          std::bind_front(&TuneCall::report_result, this)};
}

void TuneCall::report_progress() {
  if (tuning_.progress == nullptr || cancelled_) return;
  std::unique_lock lock(progress_mutex_);
  warptune_progress now = progress_;
  lock.unlock();
  now.elapsed_s = steady_s() - start_s_;
  if (tuning_.progress(tuning_.context, &now) != 0) cancelled_ = true;
}

std::string TuneCall::tune(const std::string& database) {
  options_.database = database;
  const auto work = [&] {
    const TuneResult result = warptune::tune(options_, hooks()).value();
    if (result.interrupted) throw Interrupted();
    if (!result.errors.empty()) std::rethrow_exception(result.errors.front());
    return result_json(result.outcomes.back(), *options_.spec, database_paths(database));
  };
  return calling_thread_.serve_during(work, [this] { report_progress(); });
}

std::optional<std::string> TuneCall::verify(const Config& config) {
  const std::optional<Config> whole = completed(*options_.spec, config);
  if (!whole)
    throw InputError(fmt::format("{} has parameters that {} lacks", to_text(config), options_.spec->name));
  const std::optional<Result> failure = calling_thread_.serve_during(
      [&] { return warptune::verify(options_, *whole, hooks()); }, [this] { report_progress(); });
  if (!failure) return std::nullopt;
  return fmt::format("{}: {}", name_of(failure->status), failure->message);
}

}  // namespace warptune
