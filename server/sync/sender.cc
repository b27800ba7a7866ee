#include "server/sync/sender.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace mutuals::sync {
namespace {

using namespace std::chrono_literals;
using reconcile::Phase;

// A retry looks every held key up again, so the pause grows with their number.
constexpr auto kShortestHold = 1s;
constexpr auto kHoldPerKey = 200us;
constexpr auto kLongestHold = 5min;
constexpr auto kWarningInterval = 1min;

// A full server refuses growth first, and protections only once its reserve is spent too.
Phase RetreatFrom(Phase end) {
  if (end > Phase::kAdd) return Phase::kAdd;
  return end > Phase::kProtect ? Phase::kProtect : Phase::kErase;
}

}  // namespace

// Erasures and protections are always tried.
Phase Sender::first_held() const {
  return lacks_protections_ ? Phase::kRemove : std::max(first_refused_, Phase::kRemove);
}

absl::Status Sender::Send(reconcile::ChangeSet changes, std::optional<graph::Time> as_of) {
  do {
    const Spool write = changes.TakeWrite();
    RETURN_IF_ERROR(SendWrite(write, changes.empty() ? as_of : std::nullopt));
  } while (!changes.empty());
  return absl::OkStatus();
}

absl::Status Sender::SendWrites(std::span<const Spool> writes) {
  const size_t written = feed_.WriteOverlapped(writes);
  for (const Spool& write : writes.first(written)) sent_.Add(write.size());
  for (const Spool& write : writes.subspan(written))
    RETURN_IF_ERROR(SendWrite(write, std::nullopt));
  return absl::OkStatus();
}

absl::Status Sender::SendWrite(const Spool& changes, std::optional<graph::Time> as_of) {
  for (Phase end = first_held(), last_end = Phase::kEnd;;) {
    encoder_.Clear();
    RETURN_IF_ERROR(changes.ForEach([&](const Spool::Record& record) {
      const reconcile::Change change(record);
      if (change.phase() >= last_end) return absl::OkStatus();
      if (change.phase() >= end) return Key::Of(change).AppendTo(held_);
      change.Encode(encoder_);
      return absl::OkStatus();
    }));
    if (is_holding()) as_of.reset();
    const bool was_current = std::exchange(is_current_, as_of.has_value());
    const bool has_news = encoder_.items() > 0 || (is_current_ && !was_current);
    if (!has_news && !feed_.is_heartbeat_due()) return absl::OkStatus();
    absl::Status status = feed_.Write(encoder_, as_of);
    if (status.ok()) sent_.Add(encoder_.items());
    if (!absl::IsResourceExhausted(status)) return status;
    last_end = std::exchange(end, RetreatFrom(end));
    NoteRefusal(status, end);
  }
}

void Sender::NoteRefusal(const absl::Status& refusal, Phase first_refused) {
  first_refused_ = std::min(first_refused_, first_refused);
  refused_at_ = Clock::now();
  if (refused_at_ < warn_at_) return;
  warn_at_ = refused_at_ + kWarningInterval;
  spdlog::warn("holding back what the server cannot take: {}", MessageOf(refusal));
}

Spool Sender::TakeDueKeys() {
  const Clock::duration hold =
      std::min<Clock::duration>(kShortestHold + kHoldPerKey * held_.size(), kLongestHold);
  const bool is_due = is_server_full() ? Clock::now() > refused_at_ + hold : !lacks_protections_;
  if (!is_due) return {};
  first_refused_ = Phase::kEnd;
  return std::exchange(held_, {});
}

}  // namespace mutuals::sync
