#include "server/engine/write_admission.h"

#include <algorithm>

#include "server/base/limits.h"
#include "server/engine/state_machine.h"
#include "server/metrics/shed.h"

namespace mutuals::engine {
namespace {

using namespace std::chrono_literals;

// More than two groups of writes can add: the one being admitted, and the one not yet applied.
constexpr size_t kNodeMargin = 2 << 20;
// Reading resident memory takes microseconds, too long to do for every small commit.
constexpr auto kMemoryReadingInterval = 10ms;
constexpr size_t kChangesPerMemoryReading = 1000;

// Changes that protect someone may pass the limit by this share of it, or by the minimum.
constexpr uint64_t kReserveShare = 16;
constexpr uint64_t kMinReserveBytes = 16 << 20;
// At worst a change is the first to touch a page of each of two sparse tables.
constexpr uint64_t kMostBytesPerChange = 2 * 4096 + 1024;

// Whether the write is not a retry.
absl::StatusOr<bool> CheckFeed(const Write& write, const Feeds& feeds) {
  const stored::Feed& feed = write.body.feed();
  const auto found = feeds.find(feed.name());
  const std::string_view position = found == feeds.end() ? std::string_view() : found->second;
  if (position == feed.position()) return false;
  if (position != write.expected_feed_position) {
    return Error(Code::kAborted, "the feed is at \"{}\", not at expected_position", position);
  }
  if (found == feeds.end() && feeds.size() >= limits::kFeeds) {
    return Error(Code::kResourceExhausted,
                 "the graph has {} feeds already; forget one by moving it to an empty position",
                 limits::kFeeds);
  }
  return true;
}

}  // namespace

WriteAdmission::WriteAdmission(const Options& options, metrics::Registry& registry)
    : options_(options), shed_(metrics::AddShedCounter(registry, "memory")) {}

absl::StatusOr<bool> WriteAdmission::Admit(const PendingWrite& pending, size_t spare_nodes,
                                           Feeds& feeds) {
  const Write& write = pending.write;
  RETURN_IF_ERROR(CheckDeadline(pending.deadline));
  if (write.body.has_feed()) {
    ASSIGN_OR_RETURN(const bool is_new, CheckFeed(write, feeds));
    if (!is_new) return false;
  }
  if (write.growth != Write::Growth::kNone) {
    RETURN_IF_ERROR(CheckMemory(write));
    if (spare_nodes < kNodeMargin) {
      return Error(Code::kResourceExhausted, "the graph is at its limit of {} nodes",
                   graph::kMaxNodes);
    }
  }
  if (write.body.has_feed()) MoveFeed(write.body.feed(), feeds);
  return !write.body.operations().empty() || write.body.has_feed();
}

absl::Status WriteAdmission::CheckMemory(const Write& write) {
  const Clock::time_point now = Clock::now();
  changes_since_reading_ += write.body.operations_size();
  if (now >= next_reading_ || changes_since_reading_ >= kChangesPerMemoryReading) {
    in_use_ = options_.memory_in_use();
    next_reading_ = now + kMemoryReadingInterval;
    changes_since_reading_ = 0;
  }
  const uint64_t limit = options_.memory_limit_bytes;
  if (in_use_ <= limit) {
    reserve_used_ = 0;
    least_past_limit_ = UINT64_MAX;
    return absl::OkStatus();
  }

  // The reserve is spent only if memory has grown by that much, and these changes can be the cause.
  least_past_limit_ = std::min(least_past_limit_, in_use_);
  const uint64_t reserve = std::max(limit / kReserveShare, kMinReserveBytes);
  const bool protective = write.growth == Write::Growth::kProtection;
  if (protective && std::min(in_use_ - least_past_limit_, reserve_used_) < reserve) {
    reserve_used_ += write.body.operations_size() * kMostBytesPerChange;
    return absl::OkStatus();
  }
  shed_.Add();
  return Error(
      Code::kResourceExhausted,
      "the server is using {} MiB, past its memory limit of {} MiB{}; raise --memory-limit",
      in_use_ >> 20, limit >> 20,
      protective ? " and the reserve for changes that protect someone"
                 : ", and takes only writes that remove or that protect someone");
}

}  // namespace mutuals::engine
