#include "db/lookup/call_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "db/base/locations.hpp"
#include "db/json/json_reader.hpp"
#include "db/json/json_text.hpp"
#include "db/text/text_reader.hpp"

namespace warptune {
namespace {

constexpr std::string_view start_of_lines = R"({"kernel":)";

/// Knows every counter, because programs often exit without closing their handles.
struct LiveCounters {
  std::mutex mutex;
  std::set<CallCounter*> all;
};

LiveCounters& live_counters() {
  // It is never destroyed, because a handle may be closed by a destructor that runs late.
  static LiveCounters& live = *[] {
    std::atexit([] {
      const std::lock_guard lock(live.mutex);
      for (CallCounter* counter : live.all) counter->flush();
    });
    const auto in_child = [] {
      for (CallCounter* counter : live.all) counter->forget();  // The parent will write those calls.
      live.mutex.unlock();
    };
    pthread_atfork([] { live_counters().mutex.lock(); }, [] { live.mutex.unlock(); }, in_child);
    return new LiveCounters;
  }();
  return live;
}

RecordedCalls read_line(JsonReader& json) {
  RecordedCalls line;
  json.read_object({{"kernel", [&] { line.kernel = json.text(); }},
                    {"size", [&] { line.size = json.text(); }},
                    {"spec", [&] { line.spec_file = json.text(); }},
                    {"calls", [&] { line.calls = static_cast<double>(json.integer<std::uint64_t>()); }}});
  if (line.kernel.empty() || line.calls == 0)
    json.refuse("each line that WARPTUNE_RECORD writes has a 'kernel', and 'calls' above zero");
  return line;
}

}  // namespace

std::shared_ptr<const CallLog> CallLog::from_environment() {
  const std::optional<std::string> file = environment_variable("WARPTUNE_RECORD");
  return file ? std::make_shared<const CallLog>(*file) : nullptr;
}

CallLog::CallLog(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) {
  const auto refusal = [&](std::string_view why) {
    return InputError(fmt::format("WARPTUNE_RECORD names {}, which {}", file.string(), why));
  };
  if (descriptor_ < 0) throw refusal(fmt::format("cannot be written: {}", std::strerror(errno)));
  std::string start(start_of_lines.size(), '\0');
  start.resize(std::max<ssize_t>(0, pread(descriptor_, start.data(), start.size(), 0)));
  if (start_of_lines.starts_with(start)) return;
  close(descriptor_);
  throw refusal("holds something other than recorded calls; name another file");
}

CallLog::~CallLog() { close(descriptor_); }

bool CallLog::append(std::string_view line) const noexcept {
  return write(descriptor_, line.data(), line.size()) == std::ssize(line);
}

std::unique_ptr<CallCounter> CallCounter::make(const std::shared_ptr<const CallLog>& log,
                                               const Choice& choice, const std::string& spec_file) {
  if (!log) return nullptr;
  std::string start = JsonText::object({{"kernel", choice.kernel},
                                        {"size", to_text(choice.problem)},
                                        {"spec", spec_file.empty() ? JsonText::omitted() : spec_file}})
                          .text();
  start.back() = ',';
  return std::make_unique<CallCounter>(log, std::move(start));
}

CallCounter::CallCounter(std::shared_ptr<const CallLog> log, std::string line_start)
    : log_(std::move(log)), line_start_(std::move(line_start)) {
  const std::lock_guard lock(live_counters().mutex);
  live_counters().all.insert(this);
}

CallCounter::~CallCounter() {
  flush();
  const std::lock_guard lock(live_counters().mutex);
  live_counters().all.erase(this);
}

void CallCounter::flush() noexcept {
  const std::uint64_t calls = calls_;
  std::uint64_t written = written_;
  while (written < calls && !written_.compare_exchange_weak(written, calls)) {
  }
  if (written >= calls) return;
  fmt::memory_buffer line;
  fmt::format_to(std::back_inserter(line), "{}\"calls\":{}}}\n", line_start_, calls - written);
  if (!log_->append({line.data(), line.size()})) written_ -= calls - written;
}

std::vector<RecordedCalls> read_call_log(const std::filesystem::path& file) {
  constexpr std::size_t max_bytes = std::size_t{1} << 30;
  TextReader text(file, max_bytes);
  JsonReader json(file_source(file, [&] { return text.next(); }));
  std::map<std::pair<std::string, std::string>, RecordedCalls> by_size;
  while (json.next_document()) {
    RecordedCalls line = read_line(json);
    RecordedCalls& sum = by_size[{line.kernel, line.size}];
    line.calls += sum.calls;
    if (line.spec_file.empty()) line.spec_file = sum.spec_file;
    sum = std::move(line);
  }
  if (by_size.empty()) throw InputError(fmt::format("{} has no recorded calls", file.string()));
  std::vector<RecordedCalls> sums;
  sums.reserve(by_size.size());
  for (auto& [key, sum] : by_size) sums.push_back(std::move(sum));
  return sums;
}

}  // namespace warptune
