// Compares the pairs of one relation.
#pragma once

#include <string_view>
#include <utility>

#include "server/reconcile/comparison.h"

namespace mutuals::reconcile {

using PairIds = std::pair<std::string_view, std::string_view>;

// A symmetric pair has the smaller id first, as in an export.
inline PairIds Oriented(bool is_symmetric, std::string_view source, std::string_view target) {
  return is_symmetric && target < source ? PairIds(target, source) : PairIds(source, target);
}

// When an edge was made if two rows say so: at the earlier time that either has.
inline graph::Time Earliest(graph::Time a, graph::Time b) {
  return a == graph::Time() || b == graph::Time() ? std::max(a, b) : std::min(a, b);
}

class PairComparison : public Comparison {
 public:
  PairComparison(graph::Kind kind, graph::Relation relation)
      : relation_(relation), is_symmetric_(graph::IsSymmetric(kind, relation)) {}

  // The ids are valid, and `time` is as in ChangeSet::Link. A pair may come any number of times. A
  // snooze then ends at the last time given.
  absl::Status AddWanted(std::string_view source, std::string_view target, graph::Time time);

  absl::Status ReadServer(const client::Client& client, const std::string& min_revision,
                          const std::stop_token& stop) override;

 private:
  absl::Status Compare(Spool wanted, const Spool& on_server, Difference& difference) override;

  const graph::Relation relation_;
  const bool is_symmetric_;
};

}  // namespace mutuals::reconcile
