#include <utility>

#include "server/api/changes.h"
#include "server/api/rpcs.h"

namespace mutuals::api {
namespace {

// False at the end of the stream.
absl::StatusOr<bool> ImportNext(Stream& stream, v1::ImportEdgesRequest& request,
                                engine::Receipt& receipt) {
  ASSIGN_OR_RETURN(const bool received, stream.Receive(request));
  if (!received) return false;
  ASSIGN_OR_RETURN(engine::Write write,
                   WriteOfEdges(request.edges(), graph::Change::Action::kLink));
  ASSIGN_OR_RETURN(receipt, stream.Commit(std::move(write)));
  return true;
}

}  // namespace

absl::Status ImportEdges(Stream& stream) {
  // An empty write gives an empty stream its revision, and fails early if writes cannot be taken.
  ASSIGN_OR_RETURN(engine::Receipt receipt, stream.Commit({}));
  v1::ImportEdgesRequest request;
  v1::ImportEdgesResponse reply;
  for (uint64_t applied = 0;; ++applied) {
    const absl::StatusOr<bool> more = ImportNext(stream, request, receipt);
    if (!more.ok()) {
      return Annotate(fmt::format("message {0} (the {0} before it were applied)", applied),
                      more.status());
    }
    if (!*more) break;
    reply.set_changed_count(reply.changed_count() + receipt.changed_count);
  }
  reply.set_revision(receipt.revision);
  return stream.Send(reply);
}

}  // namespace mutuals::api
