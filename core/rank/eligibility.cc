#include "core/rank/eligibility.h"

namespace mutuals::rank {
namespace {

using graph::Direction;
using graph::Relation;

// Past this many, asking about the few leaders is quicker than striking out each.
constexpr size_t kMaxListedDismissals = 1024;

}  // namespace

MutualRule::MutualRule(const graph::View& view, std::optional<Node> viewer) {
  if (!viewer) return;
  blocked_ = view.Links(*viewer, Relation::kBlock, Direction::kOutgoing);
  blocked_by_ = view.Links(*viewer, Relation::kBlock, Direction::kIncoming);
}

Eligibility::Eligibility(const graph::View& view, const Query& query)
    : viewer_(query.viewer), excluded_(query.exclude), mutual_rule_(view, viewer_) {
  if (viewer_) {
    connected_ = view.Out(*viewer_);
    dismissed_ = view.Links(*viewer_, Relation::kDismissal, Direction::kOutgoing);
  }
  listed_count_ = 1 + excluded_.size() + connected_.size() + mutual_rule_.blocked_.size() +
                  mutual_rule_.blocked_by_.size();
  if (dismissed_.size() > kMaxListedDismissals) {
    unlisted_reasons_ |= kDismissed;
  } else {
    listed_count_ += dismissed_.size();
  }
}

}  // namespace mutuals::rank
