// A C++17 wrapper of warptune/tune.h, which has the contract. Failures are thrown as warptune::Failure, and
// an exception from a callback is passed on.
//
//   warptune::Tuner tuner("scale.json");
//   tuner.reference = [&](const warptune::Copies& copies) { scale_slowly(copies.array<float>("out"), ...); };
//   tuner.tune({n}, {{"out", out, n}, {"in", in, n}});
#pragma once

#include <warptune/tune.h>

#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>
#include <warptune/launch.hpp>

namespace warptune {
inline namespace v1 {

/// The copies of the arguments that a reference reads and writes.
class Copies {
 public:
  Copies(const warptune_argument* arguments, std::size_t count) : arguments_(arguments), count_(count) {}

  template <class T>
  T* array(const char* name) const {
    for (std::size_t i = 0; i < count_; ++i) {
      if (std::strcmp(arguments_[i].name, name) == 0)
        return static_cast<T*>(const_cast<void*>(arguments_[i].data));
    }
    throw Failure(WARPTUNE_INVALID_ARGUMENT, (std::string("there is no argument ") + name).c_str());
  }

 private:
  const warptune_argument* arguments_;
  std::size_t count_;
};

class Tuner {
 public:
  /// `spec` is a spec's path or JSON text, or the name of a built-in kernel. `size` gives the labels.
  explicit Tuner(std::string spec, std::string size = {}) : spec_(std::move(spec)), size_(std::move(size)) {}

  std::function<void(const Copies&)> reference;
  std::function<bool(const warptune_progress&)> progress;  ///< Returns false to cancel.
  std::function<void(const std::string&)> note;
  std::string database;  ///< Empty for the default one.
  std::string where;
  /// The budget, the device and the other settings. `tune` fills in the arguments and the callbacks.
  warptune_tuning settings = WARPTUNE_TUNING;

  /// Tunes on these arguments, and returns the result as JSON.
  std::string tune(std::initializer_list<std::int64_t> dimensions,
                   std::initializer_list<LaunchArgument> arguments) {
    warptune_request request = WARPTUNE_REQUEST(spec_.c_str(), size_.c_str());
    request.where = where.c_str();
    request.dimensions = dimensions.begin();
    request.dimension_count = dimensions.size();
    warptune_tuning tuning = settings;
    const std::vector<warptune_argument> listed(arguments.begin(), arguments.end());
    tuning.data.arguments = listed.data();
    tuning.data.argument_count = listed.size();
    tuning.context = this;
    tuning.reference = reference ? on_reference : nullptr;
    tuning.progress = on_progress;
    tuning.note = on_note;

    thrown_ = nullptr;
    char* json = nullptr;
    const warptune_status status = warptune_tune(database.c_str(), &request, &tuning, &json);
    const std::unique_ptr<char, void (*)(char*)> owner(json, warptune_tune_free);
    if (thrown_) std::rethrow_exception(thrown_);
    if (status != WARPTUNE_OK) throw Failure(status, warptune_tune_last_error());
    return json;
  }

 private:
  /// Calls `work` with the tuner. Returns whether it returned false, or any callback has thrown.
  template <class Work>
  static int stops(void* context, const Work& work) noexcept {
    Tuner& tuner = *static_cast<Tuner*>(context);
    try {
      return tuner.thrown_ || !work(tuner) ? 1 : 0;
    } catch (...) {
      tuner.thrown_ = std::current_exception();
      return 1;
    }
  }
  static int on_reference(void* context, const warptune_argument* copies, std::size_t count) {
    return stops(context, [&](Tuner& tuner) {
      tuner.reference({copies, count});
      return true;
    });
  }
  static int on_progress(void* context, const warptune_progress* state) {
    return stops(context, [&](Tuner& tuner) { return !tuner.progress || tuner.progress(*state); });
  }
  static void on_note(void* context, const char* text) {
    stops(context, [&](Tuner& tuner) {
      if (tuner.note) tuner.note(text);
      return true;
    });
  }

  std::string spec_, size_;
  std::exception_ptr thrown_;
};

}  // namespace v1
}  // namespace warptune
