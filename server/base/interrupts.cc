#include "server/base/interrupts.h"

#include <csignal>

namespace mutuals {
namespace {

constexpr int kSignals[] = {SIGINT, SIGTERM, SIGHUP};

std::atomic<bool> interrupted;
std::atomic<void (*)()> pending_cleanup;

bool IsIgnored(int signal) {
  struct sigaction current = {};
  sigaction(signal, nullptr, &current);
  return current.sa_handler == SIG_IGN;
}

void HandleOnce(int signal, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESETHAND | SA_NODEFER | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void CleanUpAndDie(int signal) {
  pending_cleanup.load()();
  std::raise(signal);
}

}  // namespace

const std::atomic<bool>& CatchInterrupts() {
  for (const int signal : kSignals) {
    const bool under_nohup = signal == SIGHUP && IsIgnored(signal);
    if (!under_nohup) HandleOnce(signal, [](int) { interrupted = true; });
  }
  return interrupted;
}

void CleanUpOnInterrupt(void (*cleanup)()) {
  pending_cleanup = cleanup;
  for (const int signal : kSignals) {
    if (!IsIgnored(signal)) HandleOnce(signal, CleanUpAndDie);
  }
}

}  // namespace mutuals
