#include "server/engine/revision.h"

#include <algorithm>
#include <charconv>

#include "server/base/random_id.h"

namespace mutuals::engine {
namespace {

using Progress = MinRevision::Progress;

// Two histories that share these by chance are still told apart, if only by a later refusal.
constexpr uint64_t kHistoryBits = ~uint64_t{0} << 40;

bool ParseWhole(std::string_view text, int base, uint64_t& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end();
}

Progress CompareOne(Revision wanted, const Epochs& epochs, uint64_t sequence) {
  if (((wanted.epoch ^ epochs.front().id) & kHistoryBits) != 0) return Progress::kOtherHistory;
  uint64_t end = UINT64_MAX;
  for (size_t i = epochs.size(); i-- > 0; end = epochs[i].first_sequence) {
    if (epochs[i].id != wanted.epoch) continue;
    if (wanted.sequence >= end) return Progress::kLost;
    return wanted.sequence <= sequence ? Progress::kReached : Progress::kAhead;
  }
  return wanted.sequence <= sequence ? Progress::kLost : Progress::kAhead;
}

}  // namespace

absl::StatusOr<Revision> Revision::Parse(std::string_view text) {
  Revision revision;
  const size_t dash = text.find('-');
  if (dash == std::string_view::npos || !ParseWhole(text.substr(0, dash), 16, revision.epoch) ||
      !ParseWhole(text.substr(dash + 1), 10, revision.sequence)) {
    return Error(Code::kInvalidArgument, "not a revision; pass one from an earlier reply");
  }
  return revision;
}

std::string Revision::ToString() const { return fmt::format("{:016x}-{}", epoch, sequence); }

uint64_t NewEpochId(uint64_t history) {
  return (history & kHistoryBits) | (RandomId() & ~kHistoryBits);
}

absl::Status MinRevision::RaiseTo(std::string_view text) {
  if (text.empty()) return absl::OkStatus();
  const absl::StatusOr<Revision> parsed = Revision::Parse(text);
  RETURN_IF_ERROR(Annotate("min_revision", parsed.status()));
  const auto same = std::ranges::find(revisions_, parsed->epoch, &Revision::epoch);
  if (same == revisions_.end()) {
    revisions_.push_back(*parsed);
  } else {
    same->sequence = std::max(same->sequence, parsed->sequence);
  }
  return absl::OkStatus();
}

Progress MinRevision::Compare(const Epochs& epochs, uint64_t sequence) const {
  Progress worst = Progress::kReached;
  for (const Revision wanted : revisions_) {
    worst = std::max(worst, CompareOne(wanted, epochs, sequence));
  }
  return worst;
}

}  // namespace mutuals::engine
