#include "server/api/paging.h"
#include "server/api/rpcs.h"

namespace mutuals::api {

absl::Status Validate(const v1::ListMutualsRequest& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(CheckPair(request.source(), request.target()));
  return ValidatePaging(request, min_revision);
}

absl::Status Answer(const v1::ListMutualsRequest& request, Read& read,
                    v1::ListMutualsResponse& reply) {
  const auto viewer = read.view().Find(request.source());
  const auto other = read.view().Find(request.target());
  Page page;
  if (viewer && other) {
    page = read.service.page_cache.PageOfMutuals(read.state, {*viewer, *other}, RangeOf(request),
                                                 read.worker.scratch, read.worker.meter);
  }
  FillPage(page, read.state, reply, *reply.mutable_mutuals());
  return absl::OkStatus();
}

}  // namespace mutuals::api
