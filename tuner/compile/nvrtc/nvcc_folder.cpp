#include "tuner/compile/nvrtc/nvcc_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include "db/base/error.hpp"

namespace warptune {

namespace fs = std::filesystem;

NvccFolder::NvccFolder(const std::string& parent) {
  std::error_code error;
  if (!parent.empty()) fs::create_directory(parent, error);
  std::string name =
      (parent.empty() || error ? fs::temp_directory_path() : fs::absolute(parent)) / "warptune-nvcc-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw Error(fmt::format("cannot create {}: {}", name, std::strerror(errno)));
  path_ = name;
}

NvccFolder::~NvccFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void NvccFolder::write(const std::string& name, const std::string& text) const {
  const fs::path relative = fs::path(name).lexically_normal();
  // The names of a stored spec come from a database.
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..")
    throw Error(fmt::format("the source '{}' is outside its spec's folder", name));
  fs::create_directories((path_ / relative).parent_path());
  std::ofstream file(path_ / relative, std::ios::binary);
  if (!(file << text).flush())
    throw Error(fmt::format("cannot write in {}: {}", path_.string(), std::strerror(errno)));
}

std::string NvccFolder::read(const std::string& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(path_ / name, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

bool NvccFolder::run(std::vector<std::string> command, double cpu_limit_s, std::string& log) const {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  // The helper has one thread, so the child may do anything before it executes nvcc. It stays in the helper's
  // process group, which is killed as a whole.
  const pid_t child = fork();
  if (child == 0) {
    const auto seconds = static_cast<rlim_t>(std::ceil(std::min(cpu_limit_s, 1e9)));
    const rlimit processor_time{seconds, seconds + 1}, no_core{0, 0};
    setrlimit(RLIMIT_CPU, &processor_time);
    setrlimit(RLIMIT_CORE, &no_core);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv("TMPDIR", path_.c_str(), 1);
    setenv("LC_ALL", "C", 1);
    const int output =
        chdir(path_.c_str()) == 0 ? open("warptune.log", O_WRONLY | O_CREAT | O_TRUNC, 0600) : -1;
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) execv(words[0], words.data());
    _exit(127);
  }
  if (child < 0) throw Error(fmt::format("cannot start {}: {}", command[0], std::strerror(errno)));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  log += read("warptune.log");
  return status == 0;
}

}  // namespace warptune
