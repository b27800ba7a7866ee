#include "server/engine/state.h"

#include <absl/random/random.h>

#include <charconv>

namespace mutuals::engine {
namespace {

bool ParseWhole(std::string_view text, int base, uint64_t& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end();
}

uint64_t RandomToken() {
  thread_local absl::BitGen random;
  return absl::Uniform<uint64_t>(random);
}

}  // namespace

absl::StatusOr<Revision> Revision::Parse(std::string_view text) {
  Revision revision;
  const size_t dash = text.find('-');
  if (dash == std::string_view::npos || !ParseWhole(text.substr(0, dash), 16, revision.history) ||
      !ParseWhole(text.substr(dash + 1), 10, revision.sequence)) {
    return Error(Code::kInvalidArgument, "not a revision; pass one from an earlier reply");
  }
  return revision;
}

std::string Revision::ToString() const { return fmt::format("{:016x}-{}", history, sequence); }

store::Position StartOfNewHistory() { return {RandomToken(), 0, RandomToken()}; }

store::Position PositionAfter(const store::Position& position) {
  return {position.history, position.sequence + 1, RandomToken()};
}

}  // namespace mutuals::engine
