#include "server/api/changes.h"
#include "server/api/rpcs.h"
#include "server/api/validate.h"
#include "server/base/limits.h"

namespace mutuals::api {
namespace {

absl::Status AddFeed(const v1::Feed& feed, engine::Write& write) {
  if (feed.name().empty()) return Invalid("name is empty");
  RETURN_IF_ERROR(CheckAtMost("the length of name", feed.name().size(), limits::kFeedNameBytes));
  RETURN_IF_ERROR(CheckAtMost("the length of expected_position", feed.expected_position().size(),
                              limits::kFeedPositionBytes));
  RETURN_IF_ERROR(CheckAtMost("the length of new_position", feed.new_position().size(),
                              limits::kFeedPositionBytes));
  if (feed.new_position() == feed.expected_position()) {
    return Invalid("new_position equals expected_position, so a retry could not be told apart");
  }
  engine::Feed moved = {feed.new_position()};
  if (feed.has_as_of()) {
    ASSIGN_OR_RETURN(const graph::Time second, ToPastTime("as_of", feed.as_of()));
    moved.as_of = second + std::chrono::floor<graph::Duration>(
                               std::chrono::nanoseconds(feed.as_of().nanos()));
  }
  write.SetFeed(feed.name(), feed.expected_position(), moved);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<engine::Write> ToWrite(const v1::WriteRequest& request) {
  engine::Write write;
  RETURN_IF_ERROR(CheckEach("changes", request.changes(), limits::kChangesPerWrite,
                            [&](const v1::Change& change) { return AddChange(change, write); }));
  if (request.has_feed()) RETURN_IF_ERROR(Annotate("feed", AddFeed(request.feed(), write)));
  return write;
}

}  // namespace mutuals::api
