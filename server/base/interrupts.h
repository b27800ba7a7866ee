// The two ways in which a command can meet SIGINT, SIGTERM and SIGHUP. Under either, the same
// signal sent again ends the process at once. Each call replaces the one before it.
#pragma once

#include <atomic>

namespace mutuals {

// Makes a signal set the returned flag, so that the command can stop in good order.
const std::atomic<bool>& CatchInterrupts();

// Makes a signal run `cleanup`, which must be async-signal-safe, and then end the process as it
// would have done anyway.
void CleanUpOnInterrupt(void (*cleanup)());

}  // namespace mutuals
