#include "server/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "server/cli/output.h"

namespace mutuals::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr char kEraseLine[] = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string verb, std::string noun)
    : verb_(std::move(verb)), noun_(std::move(noun)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::Update(uint64_t count, std::optional<double> share_done, std::string_view more) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_redraw_) return;
  next_redraw_ = now + kRedrawInterval;
  visible_ = true;
  const std::string share = share_done ? fmt::format(" ({:.0f}%)", 100 * *share_done) : "";
  fmt::print(stderr, "{}{} {}{}{}", kEraseLine, verb_, Counted(count, noun_), share, more);
}

void Progress::Erase() {
  if (std::exchange(visible_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace mutuals::cli
