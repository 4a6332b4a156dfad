#include "tuner/compile/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "db/base/hash.hpp"
#include "db/base/precondition.hpp"
#include "tuner/compile/cache_key.hpp"
#include "tuner/compile/compiler_process.hpp"

namespace warptune {

struct CompilePool::State {
  using Callback = std::function<void(const Future&)>;
  struct QueuedCompile {
    Program program;
    std::stop_token cancel;
    Callback done;
    bool is_ahead = false;
  };

  State(int count, double limit, CompileCache disk) : jobs(count), limit_s(limit), cache(std::move(disk)) {}
  ~State() {
    for (std::jthread& thread : threads) thread.request_stop();
  }

  void serve(const std::stop_token& stop, bool reports_info) {
    const std::filesystem::path scratch =
        cache.folder().empty() ? "" : cache.folder() / (random_id() + ".tmp");
    CompilerProcess compiler(scratch, [&] { return stop.stop_requested(); });
    // The helper starts now, so that it is ready when the GPU is known. If that fails, a compile reports it.
    std::promise<CompilerInfo> unused;
    set_from(reports_info ? info_promise : unused, [&] { return compiler.info(); });
    while (const std::optional<QueuedCompile> request = next(stop)) {
      if (!request->cancel.stop_requested()) process(*request, compiler);
      const std::lock_guard lock(mutex);
      if (request->is_ahead) --running_ahead;
    }
  }

  std::optional<QueuedCompile> next(const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    const auto has_work = [&] {
      return !queue.empty() ||
             (!ahead.empty() && running_ahead < (has_submissions ? jobs * 3 / 4 : jobs - 1));
    };
    if (!work_arrived.wait(lock, stop, has_work) || stop.stop_requested()) return std::nullopt;
    std::deque<QueuedCompile>& source = queue.empty() ? ahead : queue;
    QueuedCompile request = std::move(source.front());
    source.pop_front();
    if (request.is_ahead) ++running_ahead;
    // This thread may have been the one that would otherwise have taken the next of those.
    if (has_work()) work_arrived.notify_one();
    return request;
  }

  void process(const QueuedCompile& request, CompilerProcess& compiler) {
    const std::string program_hash = hash_text(encode(request.program));
    {
      const std::lock_guard lock(mutex);
      std::vector<Callback>& callbacks = waiting[program_hash];
      callbacks.push_back(request.done);
      if (callbacks.size() > 1) return;
    }
    std::promise<Compiled> promise;
    set_from(promise, [&] { return fetch_or_compile(request.program, compiler); });
    const Future future = promise.get_future().share();
    std::unique_lock lock(mutex);
    const auto finished = waiting.extract(program_hash);
    lock.unlock();
    for (const Callback& done : finished.mapped()) done(future);
  }

  Compiled fetch_or_compile(const Program& program, CompilerProcess& compiler) const {
    // The libraries that need nvcc, such as CUTLASS, commonly take most of the default limit.
    constexpr double nvcc_allowance = 5;
    const bool gets_longer = program.compiler == Compiler::Nvcc && limit_s == default_limit_s;
    const double timeout_s = gets_longer ? nvcc_allowance * limit_s : limit_s;
    if (cache.folder().empty()) return compiler.compile(program, timeout_s);
    const std::string key = keys.get().of(program);
    if (auto cached = find_entry<Compiled>(cache, key)) {
      cached->from_cache = true;
      return std::move(*cached);
    }
    Compiled compiled = compiler.compile(program, timeout_s);
    if (!compiled.inconclusive && !compiled.timed_out) cache.keep(key, encode(compiled));
    return compiled;
  }

  void enqueue(QueuedCompile request, bool urgent) {
    const std::lock_guard lock(mutex);
    has_submissions |= !urgent && !request.is_ahead;
    std::deque<QueuedCompile>& target = request.is_ahead ? ahead : queue;
    target.insert(urgent ? target.begin() : target.end(), std::move(request));
    work_arrived.notify_one();
  }

  template <class T, class Work>
  static void set_from(std::promise<T>& promise, const Work& work) {
    try {
      promise.set_value(work());
    } catch (const std::exception&) {
      promise.set_exception(std::current_exception());
    }
  }

  const int jobs;
  const double limit_s;
  const CompileCache cache;
  std::promise<CompilerInfo> info_promise;
  const std::shared_future<CompilerInfo> info = info_promise.get_future().share();
  const std::shared_future<CacheKeys> keys =
      std::async(std::launch::deferred, [this] { return CacheKeys(info.get()); });

  std::mutex mutex;
  std::condition_variable_any work_arrived;
  std::deque<QueuedCompile> queue, ahead;
  int running_ahead = 0;
  bool has_submissions = false;
  std::map<std::string, std::vector<Callback>> waiting;  ///< The callbacks of each running compile, by hash.
  std::vector<std::jthread> threads;                     ///< Declared last, so that they end first.
};

CompilePool::CompilePool(int jobs, double limit_s, CompileCache cache)
    : state_(std::make_unique<State>(jobs != 0 ? jobs : default_jobs(usable_processors()), limit_s,
                                     std::move(cache))) {
  precondition(jobs >= 0, "the number of jobs is not negative");
  for (int i = 0; i < state_->jobs; ++i) {
    state_->threads.emplace_back(
        [state = state_.get(), i](const std::stop_token& stop) { state->serve(stop, i == 0); });
  }
}

CompilePool::~CompilePool() = default;

double CompilePool::limit_s() const { return state_->limit_s; }

int CompilePool::default_jobs(int processors) {
  // Each helper holds about 100 MB, and one GPU cannot keep up with more of them.
  constexpr int max_jobs = 64;
  return std::min(processors, max_jobs);
}

int CompilePool::jobs() const { return state_->jobs; }

const CompilerInfo& CompilePool::info() const { return state_->info.get(); }

void CompilePool::require_arch(int arch) const {
  const std::vector<int>& archs = info().archs;
  if (std::find(archs.begin(), archs.end(), arch) != archs.end()) return;
  std::string known;
  for (const int each : archs) known += fmt::format("{}sm_{}", known.empty() ? "" : ", ", each);
  throw Error(fmt::format(
      "NVRTC {} cannot compile for sm_{} (it has {}). Point WARPTUNE_NVRTC at the libnvrtc.so of {} CUDA "
      "release",
      info().version, arch, known, !archs.empty() && arch < archs.front() ? "an older" : "a newer"));
}

void CompilePool::require_loadable() const {
  if (!info().driver_mismatch.empty()) throw Error(info().driver_mismatch);
}

void CompilePool::submit(Program program, std::stop_token cancel, std::function<void(const Future&)> done) {
  state_->enqueue({std::move(program), std::move(cancel), std::move(done)}, false);
}

void CompilePool::compile_ahead(Program program) {
  if (!state_->cache.folder().empty())
    state_->enqueue({std::move(program), {}, [](const Future&) {}, true}, false);
}

CompilePool::Future CompilePool::compile(Program program) {
  const auto promise = std::make_shared<std::promise<Compiled>>();
  Future future = promise->get_future().share();
  const auto pass_on = [promise](const Future& ready) {
    State::set_from(*promise, [&] { return ready.get(); });
  };
  state_->enqueue({std::move(program), {}, pass_on}, true);
  return future;
}

}  // namespace warptune
