#include "tuner/cli/interrupt.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

namespace warptune {

namespace {

// This is a global because a signal handler can reach nothing else.
std::atomic<bool> interrupt_seen = false;

/// Ends the program when the grace period after an interrupt is over. Some operations never check
/// `interrupted`, such as waiting for a locked database or listing a huge space. Exiting during one is safe,
/// because the database is consistent at every moment and child processes die with their parent.
void exit_immediately(int /*signal*/) {
  constexpr std::string_view message = "warptune: interrupted\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(130);
}

void note_interrupt(int /*signal*/) {
  constexpr itimerval grace{.it_value = {.tv_sec = 1, .tv_usec = 700'000}};
  if (!interrupt_seen.exchange(true)) setitimer(ITIMER_REAL, &grace, nullptr);
}

}  // namespace

void catch_interrupts() {
  std::signal(SIGALRM, exit_immediately);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // nohup ignores SIGHUP.
    action.sa_handler = note_interrupt;
    action.sa_flags = SA_RESTART | (number == SIGINT ? static_cast<int>(SA_RESETHAND) : 0);
    sigaction(number, &action, nullptr);
  }
}

bool interrupted() { return interrupt_seen; }

}  // namespace warptune
