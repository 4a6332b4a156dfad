#include "tuner/cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "db/base/locations.hpp"
#include "db/base/units.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

std::string time_left(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", std::max(seconds, 0.0));
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.0f} h", seconds / 3600);
}

std::string figures(const Progress& progress) {
  std::string text = fmt::format("{} tried, {} saved, {:.0f}/s", progress.evaluated, progress.saved,
                                 static_cast<double>(progress.evaluated) / progress.elapsed_s);
  if (progress.best_us > 0) text += ", best " + format_time(progress.best_us);
  if (progress.best_us > 0 && progress.run.origin == Origin::Emulated) text += " (emulated)";
  if (progress.ended) return text + fmt::format(", took {:.1f} s", progress.elapsed_s);
  return std::isfinite(progress.left_s) ? text + ", " + time_left(progress.left_s) + " left" : text;
}

std::string bar_line(const Progress& progress, const std::string& title) {
  constexpr std::size_t cells = 16;
  const double done = progress.elapsed_s / (progress.elapsed_s + std::max(progress.left_s, 0.0));
  std::string bar(static_cast<std::size_t>(done * cells), '#');
  bar.resize(cells, '.');
  std::string line = printable(fmt::format("[{}] {}  {}", bar, figures(progress), title));
  // The bar is cut to the terminal's width, because a line that wraps cannot be redrawn.
  winsize window{};
  std::size_t width =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1 ? window.ws_col - 1 : 79;
  while (width > 0 && width < line.size() && (line[width] & 0xC0) == 0x80) --width;
  return line.substr(0, width);
}

}  // namespace

std::string title_of(const Run& run) { return title_of(run.kernel, run.problem); }

ProgressDisplay::ProgressDisplay()
    : terminal_(isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb") {}

ProgressDisplay::~ProgressDisplay() { clear_bar(); }

void ProgressDisplay::clear_bar() {
  if (std::exchange(bar_shown_, false)) std::fputs("\r\033[K", stderr);
}

void ProgressDisplay::note(const std::string& text) {
  const std::lock_guard lock(mutex_);
  clear_bar();
  print_message(text);
}

void ProgressDisplay::show(const Progress& progress, bool name_gpu) {
  const auto title = [&] { return (name_gpu ? progress.run.gpu.name + ", " : "") + title_of(progress.run); };
  const auto line = [&] { return title() + ": " + figures(progress); };
  if (progress.ended) return note(line());
  const std::lock_guard lock(mutex_);
  if (steady_s() < next_s_ || (!terminal_ && progress.elapsed_s < 1)) return;
  // Without a terminal, lines are printed less often as the run gets longer, to keep the log short.
  next_s_ = steady_s() + (terminal_ ? 0.1 : std::clamp(progress.elapsed_s / 10, 1.0, 60.0));
  if (!terminal_) return print_message(line());
  fmt::print(stderr, "\r{}\033[K", bar_line(progress, title()));
  bar_shown_ = true;
}

}  // namespace warptune
