// A request for suggestions as a rank::Query on one state, with all that the query points to.
#pragma once

#include <vector>

#include "core/rank/id_resolver.h"
#include "core/rank/meter.h"
#include "mutuals/v1/mutuals.pb.h"
#include "server/engine/state.h"

namespace mutuals::api {

class ResolvedQuery {
 public:
  // `request` is valid. It and `state` must outlive this.
  ResolvedQuery(const v1::SuggestFriendsRequest& request, const engine::State& state,
                rank::Meter& meter);
  ResolvedQuery(const ResolvedQuery&) = delete;

  const rank::Query& query() const { return query_; }

  // The number that one more id has in the query. It outdates any copy of that.
  graph::Node Resolve(std::string_view id);

 private:
  rank::IdResolver resolver_;
  std::vector<graph::Node> exclude_;
  std::vector<graph::Node> seeds_;
  std::vector<graph::Node> candidates_;
  std::vector<rank::Filter> filters_;
  rank::Query query_;
};

}  // namespace mutuals::api
