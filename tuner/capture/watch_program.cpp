#include "tuner/capture/watch_program.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "tuner/process/child_process.hpp"
#include "tuner/process/wire.hpp"

namespace warptune {
namespace {

std::string run_to_end(std::vector<std::string> command, std::vector<std::string> variables) {
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited, name = entry.substr(0, entry.find('=') + 1);
    if (std::ranges::none_of(variables, [&](const std::string& own) { return own.starts_with(name); }))
      variables.emplace_back(entry);
  }
  const auto pointers_to = [](std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
  };
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, nullptr,
                                 pointers_to(command).data(), pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw InputError(fmt::format("cannot run '{}': {}", command.front(), std::strerror(error)));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status))
    return fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) != 0 ? fmt::format("status {}", WEXITSTATUS(status)) : "";
}

void join(CaptureRecord& all, CaptureRecord one) {
  for (const auto& [name, time] : one.times)
    all.times[name] = {all.times[name].launches + time.launches, all.times[name].total_us + time.total_us};
  for (auto& [name, launch] : one.launches) {
    if (!all.launches.contains(name) || all.launches[name].threads() < launch.threads())
      all.launches[name] = std::move(launch);
  }
  all.problems.merge(one.problems);
}

}  // namespace

WatchedRun watch_program(const std::vector<std::string>& command, const CaptureRequest& request,
                         const std::filesystem::path& scratch) {
  write_bytes(scratch / capture_request_file, encode(request));
  WatchedRun run;
  run.failure = run_to_end(
      command,
      {"CUDA_INJECTION64_PATH=" + helper_program("warptune-capture.so", "WARPTUNE_CAPTURE_MODULE").string(),
       fmt::format("{}={}", capture_folder_variable, std::filesystem::absolute(scratch).string())});
  for (const auto& file : std::filesystem::directory_iterator(scratch)) {
    if (file.path().extension() == capture_record_extension)
      join(run.record, decode<CaptureRecord>(read_bytes(file), "the watched program"));
  }
  if (run.record.times.empty() && run.record.problems.contains("")) throw Error(run.record.problems.at(""));
  return run;
}

}  // namespace warptune
