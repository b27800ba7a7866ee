// Writes through a feed, so that neither a late retry nor another copy of sync can undo a newer
// write. ABORTED means that someone else has moved the feed, or that the server has lost writes.
//
// No position is ever used twice, since the server would take the second write for a retry. Not
// thread-safe.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/graph/node.h"
#include "server/base/caller.h"
#include "server/base/spool.h"
#include "server/client/client.h"
#include "server/client/request_encoder.h"

namespace mutuals::sync {

class FeedWriter {
 public:
  // A follower waits for as long as the server is away, and steps aside for a single run.
  enum class Role { kFollower, kSingleRun };

  FeedWriter(const client::Client& client, std::string name, Role role);

  // Is called between tries while the server is away. Its error ends the wait.
  void set_wait_check(std::function<absl::Status()> check) { wait_check_ = std::move(check); }

  // Waits while a single run is moving the feed, or while whoever took it from this writer is.
  absl::Status AwaitTurn();
  // Takes the feed from wherever it stands. From then on, what is read of the server stays true.
  absl::Status Claim();
  // Writes the changes in `encoder`, which may be none.
  absl::Status Write(const client::RequestEncoder& encoder, std::optional<graph::Time> as_of);
  // Makes these writes faster, as the server parses each while it applies the one before. It tries
  // nothing twice, so it returns how many went through, and the rest are for Write.
  size_t WriteOverlapped(std::span<const Spool> writes);
  // The last write of a single run, which lets a follower go on at once.
  absl::Status Release(graph::Time as_of);

  // A feed that is written this often shows that its writer is alive.
  static constexpr std::chrono::seconds kHeartbeat{1};
  bool is_heartbeat_due() const { return Clock::now() >= written_at_ + kHeartbeat; }

  // Whether the latest write found the feed moved.
  bool was_displaced() const { return was_displaced_; }
  // One that includes every write so far.
  const std::string& revision() const { return revision_; }

 private:
  absl::StatusOr<std::string> ReadPosition() const;
  struct Request {
    std::string bytes;
    std::string new_position;
  };

  Request Compose(std::string_view changes, const std::string& from, std::string_view state,
                  std::optional<graph::Time> as_of);
  absl::StatusOr<v1::WriteResponse> Call(const Request& request) const;
  void Advance(const Request& request, const v1::WriteResponse& reply);
  absl::Status Move(std::string_view changes, std::string_view state,
                    std::optional<graph::Time> as_of);

  const client::Client& client_;
  const std::string name_;
  const Role role_;
  const std::string_view state_;
  const std::string nonce_;
  std::function<absl::Status()> wait_check_;
  uint64_t writes_ = 0;
  std::string position_;
  std::string revision_;
  Clock::time_point written_at_;
  bool was_displaced_ = false;
};

}  // namespace mutuals::sync
