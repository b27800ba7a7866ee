// Pages of nodes in order of a number and then of id.
//
// A page token names the last node of the page before, so it holds on any replica and across
// writes.
#pragma once

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/rank/pair.h"
#include "server/base/limits.h"
#include "server/rpc/handlers/validate.h"

namespace mutuals::rpc {

struct PageStart {
  // The empty token comes before every node, because no id is empty.
  static absl::StatusOr<PageStart> Parse(const std::string& token) {
    PageStart start;
    if (token.empty()) return start;
    const size_t dot = token.find('.');
    if (dot == std::string::npos || !absl::SimpleAtoi(token.substr(0, dot), &start.degree) ||
        !absl::WebSafeBase64Unescape(token.substr(dot + 1), &start.id) || start.id.empty()) {
      return Invalid("page_token is not the next_page_token of an earlier page");
    }
    return start;
  }

  std::string ToToken() const {
    return fmt::format("{}.{}", degree, absl::WebSafeBase64Escape(id));
  }

  uint32_t degree = 0;
  std::string id;
};

template <typename Request>
absl::Status ValidatePaging(const Request& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(CheckAtMost("page_size", request.page_size(), limits::kPageSize));
  RETURN_IF_ERROR(PageStart::Parse(request.page_token()).status());
  return min_revision.RaiseTo(request.min_revision());
}

// Adds the page of `nodes` that `request` asks for to `ids`, and fills in the rest of `reply`.
template <typename Request, typename Reply, typename Ids>
void FillPage(const Request& request, const engine::State& state, std::vector<rank::Mutual> nodes,
              rank::Meter& meter, Reply& reply, Ids& ids) {
  const graph::View& view = *state.view;
  const size_t size = request.page_size() == 0 ? limits::kDefaultPageSize : request.page_size();
  meter.Spend((nodes.size() + 16 * std::min(size, nodes.size())) * rank::kLookupWork);
  reply.set_total_count(nodes.size());
  reply.set_revision(state.revision);

  if (!request.page_token().empty()) {
    const PageStart start = *PageStart::Parse(request.page_token());
    std::erase_if(nodes, [&](rank::Mutual each) {
      return each.degree != start.degree ? each.degree < start.degree
                                         : view.Id(each.node) <= start.id;
    });
  }
  const bool more = nodes.size() > size;
  rank::KeepMostTelling(view, size, nodes);
  for (const rank::Mutual each : nodes) ids.Add()->assign(view.Id(each.node));
  if (more) reply.set_next_page_token(PageStart{nodes.back().degree, *ids.rbegin()}.ToToken());
}

}  // namespace mutuals::rpc
