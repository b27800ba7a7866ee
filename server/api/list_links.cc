#include "server/api/paging.h"
#include "server/api/rpcs.h"

namespace mutuals::api {

absl::Status Validate(const v1::ListLinksRequest& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(CheckId("node", request.node()));
  RETURN_IF_ERROR(ToRelation(request.relation()).status());
  return ValidatePaging(request, min_revision);
}

absl::Status Answer(const v1::ListLinksRequest& request, Read& read, v1::ListLinksResponse& reply) {
  Page page;
  if (const auto node = read.view().Find(request.node())) {
    const LinkList list = {
        *node, *ToRelation(request.relation()),
        request.incoming() ? graph::Direction::kIncoming : graph::Direction::kOutgoing};
    page =
        read.service.page_cache.PageOfLinks(read.state, list, RangeOf(request), read.worker.meter);
  }
  FillPage(page, read.state, reply, *reply.mutable_nodes());
  return absl::OkStatus();
}

}  // namespace mutuals::api
