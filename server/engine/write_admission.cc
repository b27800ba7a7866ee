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
// At worst each id of a change is the first to touch a page of two sparse tables.
constexpr uint64_t kMostBytesPerId = 2 * 4096 + 512;

// Whether the write is not a retry.
absl::StatusOr<bool> CheckFeed(const Write& write, const Feeds& feeds) {
  const stored::Feed& feed = write.body.feed();
  const auto found = feeds.find(feed.name());
  const std::string_view position =
      found == feeds.end() ? std::string_view() : found->second.position;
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

absl::Status CheckLabelKeys(const Write& write, const LabelKeys& in_use) {
  const auto is_new = [&](const std::string& key) { return !in_use.contains(key); };
  const size_t keys = in_use.size() + std::ranges::count_if(write.label_keys, is_new);
  if (keys <= limits::kLabelKeys) return absl::OkStatus();
  return Error(Code::kInvalidArgument,
               "set_labels: labels would give the graph {} keys, but the limit is {}", keys,
               limits::kLabelKeys);
}

}  // namespace

WriteAdmission::WriteAdmission(const Options& options, metrics::Registry& registry)
    : options_(options), shed_(metrics::AddShedCounter(registry, "memory")) {}

absl::StatusOr<bool> WriteAdmission::Admit(const PendingWrite& pending, AdmissionState& state) {
  const Write& write = pending.write;
  RETURN_IF_ERROR(CheckDeadline(pending.deadline));
  if (write.body.has_feed()) {
    ASSIGN_OR_RETURN(const bool is_new, CheckFeed(write, state.feeds));
    if (!is_new) return false;
  }
  RETURN_IF_ERROR(CheckLabelKeys(write, state.label_keys));
  if (write.growth != Write::Growth::kNone || (write.removes_edges && state.has_cooldown)) {
    RETURN_IF_ERROR(CheckMemory(write, write.growth != Write::Growth::kOrdinary));
    if (state.spare_nodes < kNodeMargin) {
      return Error(Code::kResourceExhausted, "the graph is at its limit of {} nodes",
                   graph::kMaxNodes);
    }
  }
  if (write.body.has_feed()) MoveFeed(write.body.feed(), state.feeds);
  state.label_keys.insert(write.label_keys.begin(), write.label_keys.end());
  return !write.body.operations().empty() || write.body.has_feed();
}

absl::Status WriteAdmission::CheckMemory(const Write& write, bool protective) {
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
  if (protective && std::min(in_use_ - least_past_limit_, reserve_used_) < reserve) {
    reserve_used_ += write.body.id_lengths_size() * kMostBytesPerId;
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
