#pragma once

namespace warptune {

/// Installs handlers so that SIGINT, SIGTERM and SIGHUP make `interrupted` return true instead of ending the
/// program. It still ends at a second SIGINT, or if it is running 1.7 s after the first signal.
void catch_interrupts();

/// Returns whether one of those signals has arrived. Any thread may call it.
bool interrupted();

}  // namespace warptune
