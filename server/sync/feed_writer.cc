#include "server/sync/feed_writer.h"

#include <spdlog/spdlog.h>

#include <deque>
#include <thread>

#include "server/base/random_id.h"
#include "server/base/wall_clock.h"
#include "server/client/call_window.h"
#include "server/reconcile/change_set.h"
#include "server/sync/backoff.h"

// A position is a state, the writer's nonce and the number of the write.
namespace mutuals::sync {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kFollowing = "following";
constexpr std::string_view kReconciling = "reconciling";
constexpr std::string_view kReconciled = "reconciled";

// A feed that stands still for this long has lost its writer.
constexpr auto kAbandonedAfter = 3 * FeedWriter::kHeartbeat;
constexpr auto kSingleRunPatience = 30s;

bool IsAway(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status);
}

}  // namespace

FeedWriter::FeedWriter(const client::Client& client, std::string name, Role role)
    : client_(client),
      name_(std::move(name)),
      role_(role),
      state_(role == Role::kFollower ? kFollowing : kReconciling),
      nonce_(fmt::format("{:016x}", RandomId())) {}

absl::Status FeedWriter::AwaitTurn() {
  std::string last;
  for (Clock::time_point moved_at;; std::this_thread::sleep_for(100ms)) {
    ASSIGN_OR_RETURN(std::string position, ReadPosition());
    const bool is_taken =
        position.starts_with(kReconciling) || (was_displaced_ && position.starts_with(kFollowing) &&
                                               position.find(nonce_) == std::string::npos);
    if (!is_taken) return absl::OkStatus();
    if (last.empty()) spdlog::info("waiting while another sync writes to the feed {}", name_);
    if (position != last) moved_at = Clock::now();
    if (Clock::now() > moved_at + kAbandonedAfter) return absl::OkStatus();
    last = std::move(position);
  }
}

absl::Status FeedWriter::Claim() {
  while (true) {
    ASSIGN_OR_RETURN(position_, ReadPosition());
    absl::Status status = Write({}, std::nullopt);
    if (!absl::IsAborted(status)) return status;
  }
}

absl::Status FeedWriter::Write(const client::RequestEncoder& encoder,
                               std::optional<graph::Time> as_of) {
  return Move(encoder.bytes(), state_, as_of);
}

size_t FeedWriter::WriteOverlapped(std::span<const Spool> writes) {
  if (writes.size() < 2) return 0;
  std::deque<Request> requests;
  // With a third under way, two would often be parsed at once, and could arrive out of order.
  client::CallWindow<absl::StatusOr<v1::WriteResponse>> calls(2);
  size_t written = 0;
  const auto finish_oldest_call = [&] {
    const absl::StatusOr<v1::WriteResponse> reply = calls.AwaitOldest();
    if (reply.ok()) Advance(requests[written++], *reply);
    return reply.ok();
  };
  client::RequestEncoder encoder;
  for (const Spool& changes : writes) {
    encoder.Clear();
    if (!reconcile::Encode(changes, encoder).ok()) break;
    if (calls.full() && !finish_oldest_call()) return written;
    const std::string& from = requests.empty() ? position_ : requests.back().new_position;
    const Request& request =
        requests.emplace_back(Compose(encoder.bytes(), from, state_, std::nullopt));
    calls.Start([this, &request] { return Call(request); });
  }
  while (!calls.empty() && finish_oldest_call()) {
  }
  return written;
}

absl::Status FeedWriter::Release(graph::Time as_of) { return Move({}, kReconciled, as_of); }

absl::StatusOr<std::string> FeedWriter::ReadPosition() const {
  ASSIGN_OR_RETURN(const auto stats, client_.Call(&client::Stub::GetStats, {}));
  const auto found = stats.feed_positions().find(name_);
  return found == stats.feed_positions().end() ? "" : found->second;
}

FeedWriter::Request FeedWriter::Compose(std::string_view changes, const std::string& from,
                                        std::string_view state, std::optional<graph::Time> as_of) {
  v1::WriteRequest rest;
  v1::Feed& feed = *rest.mutable_feed();
  feed.set_name(name_);
  feed.set_expected_position(from);
  feed.set_new_position(fmt::format("{} {} {}", state, nonce_, ++writes_));
  if (as_of) *feed.mutable_as_of() = ToTimestamp(*as_of);
  // Two encoded messages, end to end, are their merger.
  return {rest.SerializeAsString().append(changes), feed.new_position()};
}

absl::StatusOr<v1::WriteResponse> FeedWriter::Call(const Request& request) const {
  return client_.CallEncoded<v1::WriteResponse>("Write", request.bytes);
}

void FeedWriter::Advance(const Request& request, const v1::WriteResponse& reply) {
  position_ = request.new_position;
  revision_ = reply.revision();
}

absl::Status FeedWriter::Move(std::string_view changes, std::string_view state,
                              std::optional<graph::Time> as_of) {
  const Request request = Compose(changes, position_, state, as_of);
  absl::StatusOr<v1::WriteResponse> reply = Call(request);
  if (IsAway(reply.status())) {
    spdlog::warn("waiting for the server: {}", MessageOf(reply.status()));
    const Clock::time_point give_up_at =
        role_ == Role::kFollower ? Clock::time_point::max() : Clock::now() + kSingleRunPatience;
    for (Backoff pause(10ms, 500ms); IsAway(reply.status()) && Clock::now() < give_up_at;) {
      client_.Pause(pause.Next());
      if (wait_check_) RETURN_IF_ERROR(wait_check_());
      reply = Call(request);
    }
    if (!IsAway(reply.status())) spdlog::info("the server is back");
  }

  written_at_ = Clock::now();
  was_displaced_ = absl::IsAborted(reply.status());
  if (was_displaced_) {
    return Error(Code::kAborted, "another sync took the feed {}, or the server lost writes", name_);
  }
  RETURN_IF_ERROR(reply.status());
  Advance(request, *reply);
  return absl::OkStatus();
}

}  // namespace mutuals::sync
