#include "tuner/history/recorder.hpp"

#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

/// A tuner that is killed loses at most this much work.
constexpr double save_every_s = 0.25;

}  // namespace

Recorder::Recorder(Store& store, const Run& run, const StoredSpec& spec)
    : store_(store), run_id_(run.id), due_s_(steady_s() + save_every_s) {
  store.begin_run(run, spec);
}

void Recorder::save_if_due(const Caveats& caveats) {
  if (steady_s() >= due_s_) save(caveats);
}

void Recorder::save(const Caveats& caveats) {
  if (unsaved_.empty()) return;
  store_.add_results(run_id_, unsaved_, caveats);
  saved_ += std::ssize(unsaved_);
  unsaved_.clear();
  due_s_ = steady_s() + save_every_s;
}

}  // namespace warptune
